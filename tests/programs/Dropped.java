import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;

/** Each thread reaches a method that has no further use for its parameters, in its own way. */
public class Dropped {
    static final int DEPTH = 1000;
    static final MethodHandle HANDLE;
    static final Method METHOD;
    static int field = 7;

    static {
        try {
            MethodType type = MethodType.methodType(void.class, int.class);
            HANDLE = MethodHandles.lookup().findStatic(Dropped.class, "sink", type);
            METHOD = Dropped.class.getDeclaredMethod("sink", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void callee(int a, String b, Integer c, Object d) {
        Harness.pause();
    }

    static void sink(int n) {
        Harness.pause();
    }

    static void recurse(int kept, int left) {
        if (left > 0) {
            recurse(kept, left - 1);
        } else {
            sink(kept);
        }
    }

    static void local() {
        int n = field * 3;
        sink(n);
        field = n / 3;
    }

    static void reassigned() {
        int n = field;
        sink(n++);
        field = n - 1;
    }

    static void merged(boolean which) {
        sink(which ? 1 : 2);
    }

    static void adapted(boolean reflect) {
        try {
            if (reflect) {
                METHOD.invoke(null, 5);
            } else {
                HANDLE.invokeExact(5);
            }
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) {
        Harness.warmUp(() -> callee(1, "123", 123, 1), () -> recurse(0, 2), Dropped::local,
                Dropped::reassigned, () -> merged(true), () -> merged(false));
        Harness.startPaused("constants", () -> callee(1, "123", 123, 1));
        Harness.startPaused("chain", () -> recurse(99, DEPTH));
        Harness.startPaused("local", Dropped::local);
        Harness.startPaused("reassigned", Dropped::reassigned);
        Harness.startPaused("merged", () -> merged(true));
        Harness.startPaused("field", () -> sink(field));
        Harness.startPaused("reflection", () -> adapted(true));
        Harness.startPaused("handle", () -> adapted(false));
        Harness.ready();
    }
}
