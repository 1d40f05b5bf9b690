import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

/** Threads that hold and want locks. The arguments choose the scenes. */
public class Locking {
    static class Held {}

    static class Contended {}

    static class Released {}

    static class Left {}

    static class Right {}

    interface Step {
        void run() throws InterruptedException;
    }

    /** A Thread may have fields of the same names as the ones that matter. */
    static class Shadowing extends Thread {
        final String name = "wrong";
        final Object parkBlocker = "wrong";

        Shadowing(String name, Runnable body) {
            super(body, name);
        }
    }

    static Thread start(String name, Step step) {
        Thread thread = new Shadowing(name, () -> run(step));
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void run(Step step) {
        try {
            step.run();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void holding(Object lock, Step step) {
        if (lock instanceof Lock) {
            ((Lock) lock).lock();
            run(step);
            ((Lock) lock).unlock();
        } else {
            inMonitor(lock, step);
        }
    }

    static void inMonitor(Object monitor, Step step) {
        synchronized (monitor) {
            run(step);
        }
    }

    static void awaitStuck(Thread thread, Object lock) {
        if (!(lock instanceof Lock)) {
            Harness.awaitState(thread, Thread.State.BLOCKED);
            return;
        }
        Object blocker;
        while ((blocker = LockSupport.getBlocker(thread)) == null
                || !blocker.getClass().getName().contains(".locks.")) {
            Thread.yield();
        }
        Harness.awaitState(thread, Thread.State.WAITING);
    }

    /** Thread i holds held[i], and wants wanted[i]. */
    static void cycle(String name, Object[] held, Object[] wanted) {
        CountDownLatch allHold = new CountDownLatch(held.length);
        Thread[] threads = new Thread[held.length];
        for (int i = 0; i < held.length; i++) {
            Object own = held[i];
            Object next = wanted[i];
            threads[i] = start(name + "-" + i, () -> holding(own, () -> {
                allHold.countDown();
                allHold.await();
                holding(next, () -> {});
            }));
        }
        for (int i = 0; i < held.length; i++) {
            awaitStuck(threads[i], wanted[i]);
        }
    }

    static void ring(String name, Object... locks) {
        Object[] wanted = new Object[locks.length];
        java.util.Arrays.setAll(wanted, i -> locks[(i + 1) % locks.length]);
        cycle(name, locks, wanted);
    }

    static void calm() {
        Object held = new Held();
        Object contended = new Contended();
        Object released = new Released();
        Lock lock = new ReentrantLock();
        Harness.startPaused("holder", () -> holding(held, () -> holding(held,
                () -> holding(contended, () -> holding(lock, Harness::pause)))));
        awaitStuck(start("blocked", () -> holding(contended, () -> {})), contended);
        awaitStuck(start("parked", () -> holding(lock, () -> {})), lock);
        Harness.awaitState(start("waiting", () -> holding(released, released::wait)),
                Thread.State.WAITING);
        Harness.awaitState(start("latched", new CountDownLatch(1)::await), Thread.State.WAITING);

        // It would be a cycle, if a thread in wait() still held that monitor.
        Object outer = new Left();
        Object inner = new Right();
        Harness.awaitState(start("nested", () -> holding(outer, () -> holding(inner, inner::wait))),
                Thread.State.WAITING);
        awaitStuck(start("behind-nested", () -> holding(inner, () -> holding(outer, () -> {}))),
                outer);
    }

    static void deadlocks() {
        Object left = new Left();
        ring("monitors", left, new Right());
        awaitStuck(start("bystander", () -> holding(left, () -> {})), left);
        ring("concurrent", new ReentrantLock(), new ReentrantLock(true));
        ring("mixed", new int[0], new ReentrantLock(), Held.class);

        ReentrantReadWriteLock shared = new ReentrantReadWriteLock();
        Harness.startPaused("first-reader", () -> holding(shared.readLock(), Harness::pause));
        Object monitor = new Left();
        cycle("reading", new Object[] {shared.readLock(), monitor},
                new Object[] {monitor, shared.writeLock()});
        notified();
        signalled();
    }

    /** The first is woken, but cannot have its monitor back. */
    static void notified() {
        Object outer = new Left();
        Object inner = new Right();
        Thread first = start("notified-0", () -> holding(outer, () -> holding(inner, inner::wait)));
        Harness.awaitState(first, Thread.State.WAITING);
        awaitStuck(start("notified-1", () -> holding(inner, () -> {
            inner.notify();
            holding(outer, () -> {});
        })), outer);
    }

    static void signalled() {
        Object outer = new Left();
        Lock inner = new ReentrantLock();
        Condition condition = inner.newCondition();
        awaitStuck(start("signalled-0", () -> holding(outer, () -> holding(inner, condition::await))),
                inner);
        awaitStuck(start("signalled-1", () -> holding(inner, () -> {
            condition.signal();
            holding(outer, () -> {});
        })), outer);
    }

    static void abandoned() throws InterruptedException {
        Lock lock = new ReentrantLock();
        start("ended", lock::lock).join();
        awaitStuck(start("hopeful", lock::lock), lock);
    }

    static void stamped() {
        Lock lock = new StampedLock().asWriteLock();
        lock.lock();
        awaitStuck(start("stamped", lock::lock), lock);
    }

    public static void main(String[] args) throws InterruptedException {
        // Several kinds of step keep the JIT from assuming one.
        Object warm = new Object();
        Lock lock = new ReentrantLock();
        Harness.warmUp(() -> holding(warm, Harness::pause), () -> holding(lock, () -> {}),
                () -> holding(warm, () -> holding(warm, warm::notify)));
        for (String scene : args) {
            switch (scene) {
                case "calm": calm(); break;
                case "deadlocks": deadlocks(); break;
                case "abandoned": abandoned(); break;
                case "stamped": stamped(); break;
                default: throw new IllegalArgumentException(scene);
            }
        }
        Harness.ready();
    }
}
