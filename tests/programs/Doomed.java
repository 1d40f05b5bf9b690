import java.io.File;
import java.io.RandomAccessFile;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;

/** Dies of the cause that its argument names, with the help of doomed.c. */
public class Doomed {
    static class Order {
        long id = 7;
    }

    static class Shelf {
        byte[] bytes;
        Order order;
    }

    static Shelf shelf = new Shelf();
    static Object[] slots;
    static Object sink, kept;

    /** Writes over the array's first `length` bytes, however long it is. */
    static native void fill(Object array, int length);
    static native void protect(Object array);
    static native long addressOf(ByteBuffer buffer);
    static native int read(long address);
    static native void runForeignInstruction();
    static native void trap();
    static native void misuse(Object notAClass);
    static native void lendEnv();
    static native void readNullInThread();

    static void collect(String[] args) {
        for (int i = 0; i < (args.length > 1 ? 100 : 1 << 20); i++) {
            sink = new byte[1024];
            if (args.length > 1) {
                System.gc();
            }
        }
    }

    static void overrun() {
        // The first round links and loads, which allocates.
        for (int length = 0; length <= 48; length += 48) {
            byte[] bytes = new byte[32];
            Order order = new Order();
            shelf.bytes = bytes;
            shelf.order = order;
            fill(bytes, length);
        }
    }

    /** The object that is hit first is garbage, and only a static field has the second. */
    static void overrunFar() {
        for (int length = 0; length <= 72; length += 72) {
            byte[] bytes = new byte[32];
            sink = new Order();
            kept = new Order();
            fill(bytes, length);
        }
    }

    static void free(ByteBuffer buffer) throws Exception {
        Class<?> type = Class.forName("sun.misc.Unsafe");
        Field unsafe = type.getDeclaredField("theUnsafe");
        unsafe.setAccessible(true);
        try {
            type.getMethod("invokeCleaner", ByteBuffer.class).invoke(unsafe.get(null), buffer);
        } catch (NoSuchMethodException before9) {
            Method getter = buffer.getClass().getMethod("cleaner");
            getter.setAccessible(true);
            Object cleaner = getter.invoke(buffer);
            cleaner.getClass().getMethod("clean").invoke(cleaner);
        }
    }

    /** Gives an address near its start, since later mappings take the end first. */
    static long freed(ByteBuffer buffer) throws Exception {
        long address = addressOf(buffer);
        Harness.report("address", Long.toHexString(address));
        sink = buffer;
        free(buffer);
        return address + 4096;
    }

    static ByteBuffer map(String path, int size) throws Exception {
        try (RandomAccessFile file = new RandomAccessFile(path, "rw")) {
            return file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, size);
        }
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("doomed");
        System.gc();
        Harness.ready();
        int size = 48 << 20;
        switch (args[0]) {
            case "overrun":
                overrun();
                collect(args);
                break;
            case "overrun-far":
                overrunFar();
                collect(args);
                break;
            case "protected":
                slots = new Object[2000];
                for (int i = 0; i < slots.length; i++) {
                    sink = new byte[i % 100];
                    slots[i] = i == 1000 ? new byte[40000] : new Object[] {new Order(), slots};
                }
                protect(slots[1000]);
                collect(args);
                break;
            case "wild-reference":
                slots = new Object[4];
                fill(slots, 8);
                collect(args);
                break;
            case "unmapped":
                freed(map("index.dat", size));
                ((ByteBuffer) sink).getLong(4096);
                break;
            case "freed":
                read(freed(ByteBuffer.allocateDirect(size)));
                break;
            case "beside-freed":
                read(freed(map("index.dat", size)) ^ 1L << 45);
                break;
            case "full":
                ByteBuffer sparse = map(args[1], 1 << 20);
                for (int at = 0; ; at += 4096) {
                    read(addressOf(sparse) + at);
                }
            case "overwritten":
                File library = new File(args[1]);
                System.load(library.getPath());
                Files.write(library.toPath(), Files.readAllBytes(library.toPath()));
                Saboteur.install(0);
                break;
            case "cut-library":
                System.load(args[1]);
                new RandomAccessFile(args[1], "rw").setLength(0);
                read(Long.parseLong(Files.readAllLines(new File("/proc/self/maps").toPath()).stream()
                        .filter(line -> line.endsWith(args[1])).findFirst().get().split("-")[0], 16));
                break;
            case "extension": runForeignInstruction(); break;
            case "trap": trap(); break;
            case "misuse": misuse("text"); break;
            case "lend": lendEnv(); break;
            case "null": read(0); break;
            case "null-in-thread": readNullInThread(); break;
            default: throw new IllegalArgumentException(args[0]);
        }
    }
}
