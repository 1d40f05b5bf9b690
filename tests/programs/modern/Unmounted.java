import java.util.concurrent.Phaser;

/** Virtual threads that give up their carriers while they hold, enter or wait on monitors. */
public class Unmounted {
    static class Held {
        synchronized void hold(int[] array) {
            synchronized (array) {
                Harness.pause();
            }
        }

        synchronized void visit() {
            Harness.keep(this);
        }
    }

    static class Outer {}

    static class Awaited {}

    static class Notified {}

    static class Freed {}

    static class Left {}

    static class Right {}

    static void enter(Object monitor) {
        synchronized (monitor) {
            Harness.keep(monitor);
        }
    }

    static void await(Object monitor, long millis) {
        synchronized (monitor) {
            try {
                monitor.wait(millis);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    static void awaitInside(Object outer, Object monitor) {
        synchronized (outer) {
            await(monitor, 0);
        }
    }

    static void cross(Object first, Object second, Phaser bothHeld) {
        synchronized (first) {
            bothHeld.arriveAndAwaitAdvance();
            enter(second);
        }
    }

    static Thread start(String name, Thread.State state, Runnable body) {
        Thread thread = Thread.ofVirtual().name(name).start(body);
        Harness.awaitState(thread, state);
        return thread;
    }

    static void holders() {
        Held held = new Held();
        int[] array = new int[1];
        Harness.awaitPaused(start("holder", Thread.State.TIMED_WAITING, () -> held.hold(array)));
        start("at-block", Thread.State.BLOCKED, () -> enter(held));
        start("at-method", Thread.State.BLOCKED, held::visit);
        start("at-array", Thread.State.BLOCKED, () -> enter(array));
        Harness.awaitState(Harness.start("platform", () -> enter(held)), Thread.State.BLOCKED);
    }

    static void waiters() {
        Object awaited = new Awaited();
        start("waiting", Thread.State.WAITING, () -> awaitInside(new Outer(), awaited));
        start("timed", Thread.State.TIMED_WAITING, () -> await(awaited, 100_000_000));

        Object monitor = new Notified();
        Thread notified = start("notified", Thread.State.WAITING, () -> await(monitor, 0));
        Harness.awaitPaused(start("notifier", Thread.State.TIMED_WAITING, () -> {
            synchronized (monitor) {
                monitor.notify();
                Harness.pause();
            }
        }));
        Harness.awaitState(notified, Thread.State.BLOCKED);
    }

    /** It was blocked once, and has since had the monitor and let go of it. */
    static void freed() {
        Object monitor = new Freed();
        Thread thread;
        synchronized (monitor) {
            thread = start("freed", Thread.State.BLOCKED, () -> {
                enter(monitor);
                Harness.pause();
            });
        }
        Harness.awaitPaused(thread);
    }

    static void deadlock() {
        Object left = new Left();
        Object right = new Right();
        Phaser bothHeld = new Phaser(2);
        Thread first = Thread.ofVirtual().name("left").start(() -> cross(left, right, bothHeld));
        start("right", Thread.State.BLOCKED, () -> cross(right, left, bothHeld));
        Harness.awaitState(first, Thread.State.BLOCKED);
    }

    public static void main(String[] args) {
        // With one carrier, none of this ends unless each thread unmounts.
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "1");
        System.setProperty("jdk.virtualThreadScheduler.maxPoolSize", "1");
        Held warm = new Held();
        Harness.warmUp(() -> warm.hold(new int[1]), warm::visit, () -> enter(warm));
        Harness.arm();
        holders();
        waiters();
        freed();
        deadlock();
        System.gc();
        Harness.ready();
    }
}
