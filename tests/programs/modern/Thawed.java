import java.util.concurrent.locks.LockSupport;

/**
 * Two deep virtual threads that were frozen more than once on the way down. One then stays on its
 * carrier, with only its newest frames thawed.
 */
public class Thawed {
    static final int DEPTH = 1200;
    static final String[] NUMERALS = new String[DEPTH + 1];
    static volatile boolean deep;

    /** A class initializer pins its thread to the carrier. */
    static class Pinning {
        static {
            Harness.pause();
        }
    }

    static void milestone(int left) {
        if (deep && left % 400 == 0) {
            LockSupport.parkNanos(1_000_000);
            System.gc();
            LockSupport.parkNanos(1_000_000);
        }
    }

    /** It has more parameters than there are registers for them. */
    static long descend(int left, String text, long a, long b, long c, long d, long e, Runnable end) {
        milestone(left);
        if (left == 0) {
            end.run();
            return 0;
        }
        long below = descend(left - 1, NUMERALS[left - 1], a, b, c, d, e + 1, end);
        return below + left + text.length() + a + b + c + d + e;
    }

    static void start(String name, Runnable end) {
        Harness.awaitPaused(Thread.ofVirtual().name(name).start(
                () -> descend(DEPTH, NUMERALS[DEPTH], 1, 2, 3, 4, 0, end)));
    }

    public static void main(String[] args) {
        java.util.Arrays.setAll(NUMERALS, Integer::toString);
        Runnable[] ends = {Harness::pause, () -> {}, Thread::onSpinWait};
        for (Runnable end : ends) {
            Harness.warmUp(() -> descend(2, "2", 1, 2, 3, 4, 0, end));
        }
        Harness.arm();
        deep = true;
        start("unmounted", Harness::pause);
        start("mounted", () -> new Pinning());
        Harness.report("depth", DEPTH);
        Harness.ready();
    }
}
