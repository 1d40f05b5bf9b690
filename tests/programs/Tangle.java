import java.io.DataInputStream;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Seeded rings of threads. Each holds something of a random kind, and waits for what the next one
 * holds. Every other ring has one link that is no deadlock. Arguments: the seed, and how many.
 */
public final class Tangle {
    enum Kind {
        MONITOR, LOCK, READ_LOCK, CLASS, JOIN, RUNNING, QUEUED, COMPLETABLE, FORK_JOIN, MUTEX, RWLOCK,
        STREAM, VIRTUAL
    }

    enum Gap { SLEEP, LATCH, TIMED_JOIN, TIMED_GET, SPARE_WORKER }

    public static final class Initialized {
        static {
            ((Runnable) Initialized.class.getClassLoader()).run();
        }
    }

    /** Defines a class of its own, whose initializer runs the body. */
    static final class Loader extends ClassLoader implements Runnable {
        private final Runnable body;

        Loader(Runnable body) throws Exception {
            this.body = body;
            try (InputStream in = Tangle.class.getResourceAsStream("Tangle$Initialized.class")) {
                byte[] bytes = new byte[in.available()];
                new DataInputStream(in).readFully(bytes);
                defineClass("Tangle$Initialized", bytes, 0, bytes.length);
            }
        }

        @Override
        public void run() {
            body.run();
        }
    }

    interface Action {
        void run() throws Exception;
    }

    static Runnable unchecked(Action action) {
        return () -> {
            try {
                action.run();
            } catch (Exception e) {
                e.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        };
    }

    static ExecutorService pool(String name, int size) {
        int[] made = {0};
        return Executors.newFixedThreadPool(size, body -> {
            Thread thread = new Thread(body, made[0]++ == 0 ? name : "spare-" + name);
            thread.setDaemon(true);
            return thread;
        });
    }

    static Thread virtual(String name, Runnable body) throws Exception {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        Class<?> type = Class.forName("java.lang.Thread$Builder");
        type.getMethod("name", String.class).invoke(builder, name);
        return (Thread) type.getMethod("start", Runnable.class).invoke(builder, body);
    }

    static Action holdNative(String name, Runnable body, int kind) {
        long lock = Stuck.newLock(kind);
        Harness.start(name, () -> {
            Stuck.lock(kind, lock);
            body.run();
        });
        return () -> Stuck.lock(kind, lock);
    }

    /** Starts a thread that runs the body while it holds something, and gives a wait for that. */
    static Action hold(Kind kind, String name, Runnable body) throws Exception {
        switch (kind) {
            case MONITOR:
                Object monitor = new Object();
                Harness.start(name, () -> {
                    synchronized (monitor) {
                        body.run();
                    }
                });
                return () -> {
                    synchronized (monitor) {
                        Harness.keep(monitor);
                    }
                };
            case LOCK:
                ReentrantLock lock = new ReentrantLock();
                Harness.start(name, () -> {
                    lock.lock();
                    body.run();
                });
                return lock::lock;
            case READ_LOCK:
                ReentrantReadWriteLock shared = new ReentrantReadWriteLock();
                Harness.start(name, () -> {
                    shared.readLock().lock();
                    body.run();
                });
                return shared.writeLock()::lock;
            case CLASS:
                Loader loader = new Loader(body);
                Action initialize = () -> Class.forName("Tangle$Initialized", true, loader);
                Harness.start(name, unchecked(initialize));
                return initialize;
            case JOIN:
                return Harness.start(name, body)::join;
            case RUNNING:
                return pool(name, 1).submit(body)::get;
            case QUEUED:
                ExecutorService pool = pool(name, 1);
                pool.execute(body);
                return pool.submit(() -> 0)::get;
            case COMPLETABLE:
                return CompletableFuture.runAsync(body, pool(name, 1)).thenApply(it -> 0)::join;
            case FORK_JOIN:
                return new ForkJoinPool(1).submit(() -> {
                    Thread.currentThread().setName(name);
                    body.run();
                })::get;
            case VIRTUAL:
                return virtual(name, body)::join;
            default:
                return holdNative(name, body, kind.ordinal() - Kind.MUTEX.ordinal());
        }
    }

    static Action holdLoosely(Gap gap, String name, Runnable body) {
        switch (gap) {
            case TIMED_JOIN:
                Thread thread = Harness.start(name, body);
                return () -> thread.join(Integer.MAX_VALUE);
            case TIMED_GET:
                Future<?> future = pool(name, 1).submit(body);
                return () -> future.get(1, TimeUnit.DAYS);
            case SPARE_WORKER:
                ExecutorService pool = pool(name, 2);
                pool.execute(body);
                pool.execute(Harness::pause);
                return pool.submit((Callable<Integer>) () -> 0)::get;
            default:
                Harness.start(name, body);
                return gap == Gap.SLEEP ? Harness::pause : new CountDownLatch(1)::await;
        }
    }

    static void ring(Random random, int number, int kinds, CountDownLatch go) throws Exception {
        int length = 2 + random.nextInt(5);
        boolean closed = number % 2 == 0;
        Action[] waits = new Action[length];
        CountDownLatch holding = new CountDownLatch(length);
        List<String> names = new ArrayList<>();
        for (int i = 0; i < length; i++) {
            int next = (i + 1) % length;
            Runnable body = unchecked(() -> {
                holding.countDown();
                go.await();
                waits[next].run();
            });
            Gap gap = Gap.values()[random.nextInt(Gap.values().length)];
            Kind kind = Kind.values()[random.nextInt(kinds)];
            boolean loose = i == 0 && !closed;
            names.add(number + "." + i + "." + (loose ? gap : kind));
            waits[i] = loose ? holdLoosely(gap, names.get(i), body) : hold(kind, names.get(i), body);
        }
        holding.await();
        Harness.report((closed ? "cycle " : "chain ") + number, String.join(" ", names));
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("stuck");
        Harness.arm();
        Random random = new Random(Long.parseLong(args[0]));
        String release = System.getProperty("java.specification.version");
        boolean hasVirtual = !release.startsWith("1.") && Integer.parseInt(release) >= 21;
        CountDownLatch go = new CountDownLatch(1);
        for (int i = 0; i < Integer.parseInt(args[1]); i++) {
            ring(random, i, Kind.values().length - (hasVirtual ? 0 : 1), go);
        }
        go.countDown();
        Harness.ready();
    }
}
