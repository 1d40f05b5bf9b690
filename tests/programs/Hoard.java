import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/** Holds memory outside the heap. Its arguments are pairs: what to take, and how many. */
public class Hoard {
    static final int BUFFER = 300_000, SEGMENT = 50_000, HELD = 20_000, LOST = 70_000;
    static final int KEPT_FREE = 64_000, CONTEXT = 3_000_000;
    static final List<Object> KEPT = new ArrayList<>();

    static class Peer {
        final long handle = allocate(HELD);
    }

    static class Library {
        static final long CONTEXT_ADDRESS = allocate(CONTEXT);
    }

    /** Each of these writes to all that it takes. */
    static native long allocate(int size);

    static native void map(int size);

    static native void free(long address);

    /** By the C library's count. */
    static native long bytesInUse();

    static native String mallocInfo();

    static Deflater deflate() {
        Deflater deflater = new Deflater();
        deflater.setInput(new byte[100]);
        deflater.finish();
        deflater.deflate(new byte[200]);
        return deflater;
    }

    /** It stops in mid-stream, so zlib needs its window. */
    static Inflater inflate() throws Exception {
        byte[] packed = new byte[200];
        Deflater deflater = new Deflater();
        deflater.setInput(new byte[1000]);
        deflater.finish();
        int length = deflater.deflate(packed);
        deflater.end();
        Inflater inflater = new Inflater();
        inflater.setInput(packed, 0, length);
        inflater.inflate(new byte[10]);
        return inflater;
    }

    static Object segment() throws Exception {
        Class<?> arenas = Class.forName("java.lang.foreign.Arena");
        Object arena = arenas.getMethod("ofShared").invoke(null);
        return arenas.getMethod("allocate", long.class, long.class).invoke(arena, SEGMENT, 64);
    }

    static void take(String kind) throws Exception {
        switch (kind) {
            case "buffers":
                ByteBuffer buffer = ByteBuffer.allocateDirect(BUFFER);
                ((java.nio.Buffer) buffer).position(16);
                KEPT.add(buffer.slice());
                KEPT.add(buffer.asLongBuffer());
                break;
            case "deflaters":
                KEPT.add(deflate());
                break;
            case "dropped":
                deflate();
                break;
            case "ended":
                deflate().end();
                break;
            case "inflaters":
                KEPT.add(inflate());
                break;
            case "segments":
                KEPT.add(segment());
                break;
            case "peers":
                KEPT.add(new Peer());
                break;
            case "static":
                Harness.keep(Library.class, Library.CONTEXT_ADDRESS != 0);
                break;
            case "lost":
                allocate(LOST);
                break;
            case "mapped":
                map(1 << 20);
                break;
            case "heap":
                KEPT.add(new Object[250]);
                break;
            case "collections":
                System.gc();
                break;
            default:
                throw new IllegalArgumentException(kind);
        }
    }

    /** Each freed block lies between two that stay, and some are small enough to be cached. */
    static void fragment(int count) {
        long[] freed = new long[2 * count];
        for (int i = 0; i < freed.length; i++) {
            freed[i] = allocate(i % 2 == 0 ? KEPT_FREE : 100);
            allocate(5000);
        }
        for (long address : freed) {
            free(address);
        }
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("hoard");
        for (int i = 0; i < args.length; i += 2) {
            int count = Integer.parseInt(args[i + 1]);
            long before = bytesInUse();
            if (args[i].equals("freed")) {
                fragment(count);
            } else {
                for (int n = 0; n < count; n++) {
                    take(args[i]);
                }
            }
            Harness.report(args[i], bytesInUse() - before);
        }
        while (true) {
            Harness.report("malloc_info", mallocInfo());
            Harness.ready();
        }
    }
}
