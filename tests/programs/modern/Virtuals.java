import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.StructuredTaskScope;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Virtual threads in each kind of container and state. It reports each one's state by name. */
public class Virtuals {
    static class Monitor {}

    static final ThreadFactory FACTORY = Thread.ofVirtual().factory();
    static final BlockingQueue<Thread> STARTED =
            new LinkedBlockingQueue<>();

    static long work(int number, String text, double fraction, long wide) {
        Harness.pause();
        return number + text.length() + (long) fraction + wide;
    }

    static Object task(String name) {
        Thread.currentThread().setName(name);
        STARTED.add(Thread.currentThread());
        return work(name.length(), new String(name), name.length() / 4.0, -1L << name.length());
    }

    /** Its interface differs between releases. */
    @SuppressWarnings({"rawtypes", "unchecked"})
    static void inScope(String name, Callable<Object> child) {
        try {
            Thread.currentThread().setName(name);
            Class<?> type = StructuredTaskScope.class;
            StructuredTaskScope scope = (StructuredTaskScope) (type.isInterface()
                    ? type.getMethod("open").invoke(null)
                    : type.getConstructor().newInstance());
            scope.fork(child);
            scope.join();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    static void settle(Thread thread, Thread.State state) {
        Harness.awaitState(thread, state);
        Harness.report(thread.getName(), state);
    }

    static Thread start(String name, Runnable body) {
        return Thread.ofVirtual().name(name).start(body);
    }

    static void containers() throws InterruptedException {
        start("finished", () -> {}).join();
        FACTORY.newThread(() -> task("unstarted"));
        FACTORY.newThread(() -> task("root")).start();
        Executors.newVirtualThreadPerTaskExecutor().submit(() -> task("executor"));
        Executors.newFixedThreadPool(1, FACTORY).submit(() -> task("in-a-pool"));
        Harness.start("scope-owner", () -> inScope("scope-owner", () -> {
            inScope("inner-scope-owner", () -> task("in-nested-scopes"));
            return null;
        }));
        for (int i = 0; i < 4; i++) {
            Thread thread = STARTED.take();
            Harness.awaitPaused(thread);
            settle(thread, Thread.State.TIMED_WAITING);
        }
    }

    /** A class initializer pins its thread to the carrier in every release. */
    static class Pinning {
        static {
            task("mounted");
        }
    }

    /** One owns a monitor and wants a concurrent lock; the other, the reverse. */
    static void deadlock() {
        Object monitor = new Monitor();
        ReentrantLock lock = new ReentrantLock();
        CountDownLatch monitorHeld = new CountDownLatch(1);
        Thread first = start("cycle-0", () -> {
            lock.lock();
            try {
                monitorHeld.await();
            } catch (InterruptedException e) {
                return;
            }
            synchronized (monitor) {
                lock.unlock();
            }
        });
        Harness.awaitState(first, Thread.State.WAITING);
        Thread second = start("cycle-1", () -> {
            synchronized (monitor) {
                monitorHeld.countDown();
                lock.lock();
            }
        });
        settle(first, Thread.State.BLOCKED);
        while (LockSupport.getBlocker(second) == null) {
            Thread.yield();
        }
        settle(second, Thread.State.WAITING);
    }

    static void waitForEver(Object monitor) {
        synchronized (monitor) {
            try {
                monitor.wait();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "8");
        Harness.warmUp(() -> work(1, "warm", 0.5, 2));
        Harness.arm();
        containers();
        FACTORY.newThread(() -> new Pinning()).start();
        Thread mounted = STARTED.take();
        Harness.awaitPaused(mounted);
        settle(mounted, Thread.State.TIMED_WAITING);
        deadlock();
        settle(start("in-wait", () -> waitForEver(new Monitor())), Thread.State.WAITING);
        if (args.length > 0) {
            System.gc();
        }
        Harness.ready();
    }
}
