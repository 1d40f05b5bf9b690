/**
 * usage: Deep THREADS DEPTH MEGABYTES. Sleeping threads with deep stacks, and a heap of that size.
 * Each line from the test starts a watch for pauses, and the next ends it and reports the longest.
 */
public class Deep {
    private static final int CHUNK_BYTES = 1024;
    private static byte[][] ballast;
    private static volatile boolean watching;
    private static volatile long longestPause;

    static int descend(int depth, String label) {
        if (depth > 1) {
            return descend(depth - 1, label) + depth;
        }
        Harness.pause();
        return label.length();
    }

    /** Reads the clock without a break, so a long step is time in which the JVM stood still. */
    static void watch() {
        long last = System.nanoTime();
        while (watching) {
            long now = System.nanoTime();
            longestPause = Math.max(longestPause, now - last);
            last = now;
        }
    }

    public static void main(String[] args) throws InterruptedException {
        int depth = Integer.parseInt(args[1]);
        ballast = new byte[Integer.parseInt(args[2]) * ((1 << 20) / CHUNK_BYTES)][CHUNK_BYTES];
        for (int n = 0; n < Integer.parseInt(args[0]); n++) {
            String name = "deep-" + n;
            Harness.startPaused(name, () -> descend(depth, name));
        }
        while (true) {
            Harness.ready();
            longestPause = 0;
            watching = true;
            Thread watcher = Harness.start("watcher", Deep::watch);
            while (longestPause == 0) {
                Thread.sleep(1);
            }
            Harness.ready();
            watching = false;
            watcher.join();
            Harness.report("longest pause ns", longestPause);
        }
    }
}
