import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.stream.Stream;

/** One sleeping thread for each way in which a JIT compiler or the runtime shapes a frame. */
public class Frames {
    // Not constants, so that neither compiler nor debugger can know them from the code.
    static volatile int number = 1234;
    static volatile String word = "word";
    static Shape shape = new Shape();

    static class Shape {
        int sides() {
            return 3;
        }
    }

    static class Square extends Shape {
        @Override
        int sides() {
            return 4;
        }
    }

    static final class Point {
        int x;
    }

    static int inner(int c) {
        Harness.pause();
        return c;
    }

    static int middle(int b) {
        return inner(b + 1) + b;
    }

    static int outer(int a) {
        return middle(a + 1) + a;
    }

    static void constants() {
        int i = -7;
        long j = 0x1234_5678_9abc_def0L;
        float f = -1.5f;
        double d = 6.02e23;
        String text = "literal";
        Object nothing = null;
        Harness.pause();
        Harness.keep(i, j, f, d, text, nothing);
    }

    /** Called once, so only on-stack replacement can compile it. */
    static long loop(int rounds) {
        long sum = 0;
        for (int left = rounds; left >= 0; left--) {
            sum += left;
            Harness.pauseAtZero(left);
        }
        return sum;
    }

    /** Compiled on the assumption that Shape has no subclass, which main then breaks. */
    static int speculate(int n, String text) {
        int sides = shape.sides();
        Harness.pause();
        return n + sides + text.length();
    }

    static int forget(int deadNumber, String deadText, int kept) {
        int deadLocal = deadNumber * 3;
        Harness.keep(deadLocal, deadText);
        Harness.pause();
        return kept;
    }

    static int dissolve(int x) {
        Point point = new Point();
        point.x = x;
        Harness.pause();
        return point.x;
    }

    static void byHandle(MethodHandle handle) {
        try {
            handle.invokeExact();
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    static void byReflection() throws ReflectiveOperationException {
        Frames.class.getDeclaredMethod("byStream").invoke(null);
    }

    static void byStream() {
        Stream.of(1).map(Frames::inner).forEach(Harness::keep);
    }

    public static void main(String[] args) throws Exception {
        MethodHandle handle = MethodHandles.lookup()
                .findStatic(Frames.class, "byReflection", MethodType.methodType(void.class));
        String[] names = {"inlined", "constants", "deoptimized", "dead", "scalar", "hidden"};
        Runnable[] bodies = {
            () -> outer(number),
            () -> constants(),
            () -> speculate(number, word),
            () -> forget(number + 1, word, number),
            () -> dissolve(number),
            () -> byHandle(handle),
        };
        Harness.warmUp(bodies);
        for (int i = 0; i < bodies.length; i++) {
            Harness.startPaused(names[i], bodies[i]);
        }
        Harness.startPaused("osr", () -> loop(200_000));
        Class.forName("Frames$Square");
        System.gc();
        Harness.reportTraces();
        Harness.ready();
    }
}
