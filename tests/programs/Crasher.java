import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;

/** Dies, in the thread "victim", in the way that its argument names. */
public class Crasher {
    /** javac hides sun.misc.Unsafe under --release. The JIT inlines a constant handle. */
    private static final MethodHandle GET_INT = unsafe("getInt", int.class);

    static native void writeTo(long address);
    static native void callNull();
    static native int divide(int divisor);
    static native void abort();
    static native void failAssertion(int value);
    static native void overflow();
    static native void fatalError(String message);
    static native void releaseUnheld(int[] array);

    static long allocate() throws Throwable {
        return (long) unsafe("allocateMemory", long.class).invokeExact(8L);
    }

    static int peek(long address) {
        try {
            return (int) GET_INT.invokeExact(address) + 1;
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    static void exhaustHeap() {
        List<long[]> hoard = new ArrayList<>();
        while (true) {
            hoard.add(new long[1 << 20]);
        }
    }

    static void readTruncated() {
        try (java.io.RandomAccessFile file = new java.io.RandomAccessFile("shrinking", "rw")) {
            java.nio.ByteBuffer mapped =
                    file.getChannel().map(java.nio.channels.FileChannel.MapMode.READ_WRITE, 0, 1 << 16);
            file.setLength(0);
            new java.util.zip.Adler32().update(mapped);
        } catch (java.io.IOException e) {
            throw new IllegalStateException(e);
        }
    }

    static void die(String how) {
        switch (how) {
            case "fault": writeTo(0x1234); break;
            case "null-call": callNull(); break;
            case "divide": divide(0); break;
            case "abort": abort(); break;
            case "assert": failAssertion(3); break;
            case "overflow": overflow(); break;
            case "fatal": fatalError("no " + how + " way out"); break;
            case "release": releaseUnheld(new int[1]); break;
            case "unsafe": peek(0x5678); break;
            case "truncated": readTruncated(); break;
            case "heap": exhaustHeap(); break;
            default: throw new IllegalArgumentException(how);
        }
    }

    public static void main(String[] args) throws Throwable {
        System.loadLibrary("crasher");
        long valid = allocate();
        if (args[0].equals("unsafe")) {
            Harness.warmUp(() -> peek(valid));
        }
        Harness.ready();
        Harness.start("victim", () -> die(args[0])).join();
    }

    private static MethodHandle unsafe(String name, Class<?> result) {
        try {
            Class<?> type = Class.forName("sun.misc.Unsafe");
            Field field = type.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return MethodHandles.lookup()
                    .findVirtual(type, name, MethodType.methodType(result, long.class))
                    .bindTo(field.get(null));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
