import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;

/** usage: Looping sleep|repeat. A loop that is compiled while it runs, or one of interface calls. */
public class Looping {
    static final Object LOCK = new Object();
    /** Too many classes for a call site's cache. */
    static final IntSupplier[] SUPPLIERS = {
        () -> 1, () -> 2, () -> 3, () -> 4, () -> 5, () -> 6, () -> 7, () -> 8,
    };
    static volatile String word = "word";

    static long count(String deadText, int rounds) {
        Harness.keep(deadText);
        long sum = 0;
        synchronized (LOCK) {
            for (int left = rounds; left >= 0; left--) {
                sum += left;
                Harness.pauseAtZero(left);
            }
        }
        return sum;
    }

    static int dispatch(IntSupplier supplier) {
        return supplier.getAsInt() + 1;
    }

    static void round() {
        for (IntSupplier supplier : SUPPLIERS) {
            dispatch(supplier);
        }
    }

    static void repeat() {
        while (true) {
            round();
            LockSupport.parkNanos(10_000_000);
        }
    }

    public static void main(String[] args) {
        if (args[0].equals("sleep")) {
            Harness.startPaused("looping", () -> count(word, 30_000_000));
        } else {
            Harness.warmUp(Looping::round);
            Harness.start("looping", Looping::repeat);
        }
        Harness.ready();
    }
}
