import java.util.concurrent.Phaser;

/** Virtual threads between one state and the next. The argument chooses the scene. */
public class Switching {
    static final int DEPTH = 50;

    static class Monitor {}

    /** On the way back, its frames are thawed a few at a time. */
    static void dive(int left) {
        if (left == 0) {
            Thread.yield();
        } else {
            dive(left - 1);
        }
    }

    /** It waits for the other first, because a thread that only yields can keep the carrier. */
    static void yieldForEver(Phaser started) {
        started.arriveAndAwaitAdvance();
        while (true) {
            dive(DEPTH);
        }
    }

    static void yielding() {
        Phaser started = new Phaser(3);
        for (int i = 0; i < 2; i++) {
            Thread.ofVirtual().name("yielding-" + i).start(() -> yieldForEver(started));
        }
        started.arriveAndAwaitAdvance();
    }

    /** It pins its thread to the only carrier. */
    static class Hog {
        static {
            Harness.pause();
        }
    }

    /** The monitor that it was blocked on is free, but it has no carrier to go on with. */
    static void starved() {
        Object monitor = new Monitor();
        Thread starved = Thread.ofVirtual().name("starved").unstarted(() -> {
            synchronized (monitor) {
                Harness.keep(monitor);
            }
        });
        synchronized (monitor) {
            starved.start();
            Harness.awaitState(starved, Thread.State.BLOCKED);
            Harness.arm();
            Harness.awaitPaused(Thread.startVirtualThread(() -> new Hog()));
        }
        Harness.awaitState(starved, Thread.State.RUNNABLE);
    }

    public static void main(String[] args) {
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "1");
        System.setProperty("jdk.virtualThreadScheduler.maxPoolSize", "1");
        if (args[0].equals("yielding")) {
            yielding();
        } else {
            starved();
        }
        Harness.ready();
    }
}
