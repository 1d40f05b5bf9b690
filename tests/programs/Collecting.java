import java.util.Arrays;

/** usage: Collecting full|young. Threads sleep with known values while the collector moves them. */
public class Collecting {
    static final int THREADS = 8;
    static final int DEPTH = 10;

    static class Guard {}

    /** Older than the known values, so that these slide down whenever some of it dies. */
    static final Object[] BALLAST = new Object[20_000];

    static int descend(String owner, int left, String text, Long boxed) {
        Object guard = new Guard();
        Harness.keep(guard);
        synchronized (guard) {
            Harness.pauseAtZero(left);
            int below = left == 0 ? 0 : descend(owner, left - 1, owner + (left - 1), 999L + left);
            Harness.keep(owner, text, boxed);
            return below + left;
        }
    }

    /** Survivors among garbage leave holes, which make a collector move what lies beside them. */
    static void churn(boolean full) {
        Object[] survivors = new Object[20_000];
        for (int i = 0; ; i++) {
            survivors[Math.floorMod(i * 7919, survivors.length)] = new long[i & 31];
            if (full && i % survivors.length == 0) {
                BALLAST[Math.floorMod(i / survivors.length, BALLAST.length)] = null;
                System.gc();
            }
        }
    }

    public static void main(String[] args) {
        Harness.warmUp(() -> descend("warm", 1, "up", 1L));
        Arrays.setAll(BALLAST, i -> new long[i & 7]);
        System.gc();
        for (int i = 0; i < THREADS; i++) {
            String name = "keeper-" + i;
            Harness.startPaused(name, () -> descend(name, DEPTH, name + DEPTH, 1000L + DEPTH));
        }
        Harness.start("churn", () -> churn(args[0].equals("full")));
        Harness.ready();
    }
}
