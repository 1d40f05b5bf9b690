import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import sun.misc.Unsafe;

/** Dies, in the thread "victim", in the way that its argument names. */
public class Crasher {
    private static final Unsafe UNSAFE = unsafe();

    static native void writeTo(long address);
    static native void callNull();
    static native int divide(int divisor);
    static native void abort();
    static native void failAssertion(int value);
    static native void overflow();
    static native void fatalError(String message);

    static int peek(long address) {
        return UNSAFE.getInt(address) + 1;
    }

    static void exhaustHeap() {
        List<long[]> hoard = new ArrayList<>();
        while (true) {
            hoard.add(new long[1 << 20]);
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
            case "unsafe": peek(0x5678); break;
            case "heap": exhaustHeap(); break;
            default: throw new IllegalArgumentException(how);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        System.loadLibrary("crasher");
        long valid = UNSAFE.allocateMemory(Integer.BYTES);
        Harness.warmUp(() -> peek(valid));
        Harness.ready();
        Harness.start("victim", () -> die(args[0])).join();
    }

    private static Unsafe unsafe() {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
