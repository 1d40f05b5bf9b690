import java.io.FileInputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Timer;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Each argument names a method: a way to hang, or a healthy state that looks like one. */
public final class Stuck {
    static final int MUTEX = 0, RWLOCK = 1, ROBUST = 3, INHERITING = 4, READ_HALF = 5, SEMAPHORE = 6;
    static final int CROWD = 60;
    static final List<Object> KEPT = new ArrayList<>();
    static volatile Object sink;
    static volatile long sum;

    static native long newLock(int kind);

    static native void lock(int kind, long lock);

    static native void crossLoaderLocks();

    static native void holdCritical(byte[] array, int microseconds);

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

    static Thread start(String name, Action action) {
        return Harness.start(name, unchecked(action));
    }

    static void startMany(String name, int count, Action action) {
        for (int i = 0; i < count; i++) {
            start(name + "-" + i, action);
        }
    }

    static ExecutorService pool(String name, int size) {
        AtomicInteger made = new AtomicInteger();
        ExecutorService pool = Executors.newFixedThreadPool(
                size, body -> new Thread(() -> body.run(), name + "-" + made.getAndIncrement()));
        KEPT.add(pool);
        return pool;
    }

    static final CountDownLatch BOTH_INSIDE = new CountDownLatch(1);

    static class Base {
        static {
            start("user-sub", Stuck::useSub);
            unchecked(() -> Thread.sleep(500)).run();
            BOTH_INSIDE.countDown();
        }

        static final Base EMPTY = new Sub();
    }

    static class Sub extends Base {
        static Object shared = new Object();
    }

    static void useSub() {
        sink = new Sub();
    }

    static void classes() throws Exception {
        start("user-base", () -> sink = Base.EMPTY);
        BOTH_INSIDE.await();
    }

    static class Slow {
        static {
            Harness.pause();
        }
    }

    static void slowClassAndJoin() {
        Thread slow = Harness.startPaused("slow", () -> sink = new Slow());
        start("behind-slow", () -> sink = new Slow());
        start("joiner", slow::join);
    }

    static void hook() throws Exception {
        Object context = new Object();
        Thread hook = new Thread(() -> {
            synchronized (context) {
                sink = context;
            }
        }, "close-hook");
        Runtime.getRuntime().addShutdownHook(hook);
        start("leaver", () -> {
            synchronized (context) {
                System.exit(1);
            }
        });
        while (hook.getState() != Thread.State.BLOCKED) {
            Thread.sleep(1);
        }
    }

    static void loader() throws Exception {
        Harness.report("linked before the loader is stuck", true);
        start("scanner", Stuck::crossLoaderLocks);
        Thread.sleep(2000);
    }

    static void onEachWorker(ExecutorService pool, int size, Action action) throws Exception {
        CountDownLatch all = new CountDownLatch(size);
        for (int i = 0; i < size; i++) {
            pool.execute(unchecked(() -> {
                all.countDown();
                all.await();
                action.run();
            }));
        }
        all.await();
    }

    static void pool() throws Exception {
        ExecutorService pool = pool("worker", 4);
        onEachWorker(pool, 4, () -> pool.submit(() -> 0).get());
    }

    static void poolOfStages() throws Exception {
        ExecutorService pool = pool("worker", 4);
        onEachWorker(pool, 4, () -> CompletableFuture.supplyAsync(() -> 0, pool).join());
    }

    static void poolOfWrappers() throws Exception {
        ExecutorService pool = pool("worker", 4);
        onEachWorker(pool, 4, () -> {
            FutureTask<Integer> task = new FutureTask<>(() -> 0);
            pool.execute(() -> task.run());
            task.get();
        });
    }

    /** Each of these ends by itself, or when main goes on. */
    static void passingKnots() throws Exception {
        ExecutorService patient = pool("patient", 2);
        onEachWorker(patient, 2, () -> patient.submit(() -> 0).get(1, TimeUnit.DAYS));

        Object monitor = new Object();
        ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        Semaphore go = new Semaphore(0);
        Harness.awaitState(start("first-reader", () -> {
            lock.readLock().lock();
            go.acquire();
            synchronized (monitor) {
                sink = monitor;
            }
        }), Thread.State.WAITING);
        Harness.awaitState(start("writer", () -> lock.writeLock().tryLock(1, TimeUnit.DAYS)),
                Thread.State.TIMED_WAITING);
        Harness.awaitState(start("second-reader", () -> {
            synchronized (monitor) {
                lock.readLock().lock();
            }
        }), Thread.State.WAITING);
        go.release();
    }

    static void checkoutCart() throws Exception {
        new CompletableFuture<>().get();
    }

    /** A method that lends nothing, latches in a shared context, and a stage's other source. */
    static void lookAlikes() throws Exception {
        startMany("shopper", 12, Stuck::checkoutCart);

        CountDownLatch one = new CountDownLatch(1), other = new CountDownLatch(1);
        ExecutorService pool = pool("gated", 2);
        pool.execute(unchecked(one::await));
        pool.execute(unchecked(other::await));
        pool.execute(() -> sink = one.getCount() + other.getCount());

        Object monitor = new Object();
        CompletableFuture<Object> first = new CompletableFuture<>(), second = new CompletableFuture<>();
        first.applyToEither(second, value -> {
            synchronized (monitor) {
                return value;
            }
        });
        Harness.awaitState(start("waiter", () -> {
            synchronized (monitor) {
                second.join();
            }
        }), Thread.State.WAITING);
        start("firer", () -> first.complete(monitor));
    }

    static void forkJoinQueue() {
        ForkJoinPool pool = new ForkJoinPool(1);
        start("asker", () -> {
            synchronized (pool) {
                pool.execute(() -> {
                    synchronized (pool) {
                        sink = pool;
                    }
                });
                Thread.sleep(300);
                CompletableFuture.supplyAsync(() -> 0, pool).join();
            }
        });
        unchecked(() -> Thread.sleep(600)).run();
    }

    static void poolOfLatches() throws Exception {
        ExecutorService pool = pool("worker", 4);
        onEachWorker(pool, 4, () -> {
            CountDownLatch done = new CountDownLatch(1);
            pool.submit(done::countDown);
            done.await();
        });
    }

    /** One has a worker that will come back, one waits for another pool, and one for a signal. */
    static void busyPools() throws Exception {
        ExecutorService spare = pool("spare", 3), front = pool("front", 2), back = pool("back", 1);
        spare.execute(Harness::pause);
        onEachWorker(spare, 2, () -> spare.submit(() -> 0).get());
        back.execute(Harness::pause);
        onEachWorker(front, 2, () -> back.submit(() -> 0).get());
        ExecutorService gated = pool("gated", 2);
        CountDownLatch gate = new CountDownLatch(1);
        for (int i = 0; i < 4; i++) {
            gated.execute(unchecked(gate::await));
        }
    }

    static void abandon(Action take, Action want) throws Exception {
        start("careless", take).join();
        Thread.sleep(200);
        start("hopeful", want);
    }

    static void abandoned() throws Exception {
        Lock lock = new ReentrantLock();
        abandon(lock::lock, lock::lock);
    }

    static void abandonedReadLock() throws Exception {
        ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        abandon(lock.readLock()::lock, lock.writeLock()::lock);
    }

    static void abandonedMutex() throws Exception {
        long lock = newLock(MUTEX);
        abandon(() -> lock(MUTEX, lock), () -> lock(MUTEX, lock));
    }

    static void crowd() {
        Object monitor = new Object();
        Runnable enter = () -> {
            synchronized (monitor) {
                Harness.pause();
            }
        };
        Harness.startPaused("holder", enter);
        startMany("behind", CROWD, enter::run);
    }

    static void flowingCrowd() {
        flow(5);
    }

    static void slowlyFlowingCrowd() {
        flow(300);
    }

    static void flow(int milliseconds) {
        Lock lock = new ReentrantLock(true);
        startMany("flowing", CROWD, () -> {
            while (true) {
                lock.lock();
                Thread.sleep(milliseconds);
                lock.unlock();
            }
        });
    }

    static void idleConsumers() {
        BlockingQueue<Object> queue = new LinkedBlockingQueue<>();
        startMany("consumer", CROWD, queue::take);
    }

    static void borrowConnection(Semaphore connections) throws InterruptedException {
        connections.acquire();
    }

    static void borrowers(Action use) {
        Semaphore connections = new Semaphore(2, true);
        ExecutorService pool = pool("request", CROWD);
        for (int i = 0; i < CROWD; i++) {
            pool.execute(unchecked(() -> {
                while (true) {
                    borrowConnection(connections);
                    use.run();
                    connections.release();
                }
            }));
        }
    }

    static void exhausted() {
        borrowers(Harness::pause);
    }

    static void flowingBorrowers() {
        borrowers(() -> Thread.sleep(10));
    }

    static void executors() throws Exception {
        for (int i = 0; i < 120; i++) {
            pool("leaked-" + i, 1).submit(() -> 0).get();
        }
    }

    static void timers() {
        for (int i = 0; i < 520; i++) {
            KEPT.add(new Timer());
        }
    }

    static void largePool() throws Exception {
        onEachWorker(pool("large", 520), 520, () -> {});
    }

    static void allocate() {
        while (true) {
            try {
                sink = new byte[2000];
            } catch (OutOfMemoryError e) {
                sink = null;
            }
        }
    }

    static void critical() throws Exception {
        start("pinner", () -> holdCritical(new byte[64], Integer.MAX_VALUE));
        Thread.sleep(300);
        announceThen("allocator", Stuck::allocate);
    }

    static void briefCriticals() {
        start("pinner", () -> {
            while (true) {
                holdCritical(new byte[64], 2000);
                Thread.sleep(2);
            }
        });
        start("allocator", Stuck::allocate);
    }

    /** Once the JVM stalls, no thread can say so. */
    static void announceThen(String name, Action action) {
        start(name, () -> {
            Thread.sleep(300);
            action.run();
        });
    }

    static long crunch(int count) {
        long value = 1;
        for (int i = 0; i < count; i++) { // the loop
            value = value / (i | 3) / (i | 5) / (i | 9) / (i | 17) / (i | 33) + 0x7fffffffffffL * i;
        }
        return value;
    }

    static void compileCrunch() {
        for (int i = 0; i < 3 * Harness.WARM_UP; i++) {
            sum = crunch(20);
        }
    }

    static void longLoop() {
        compileCrunch();
        start("cruncher", () -> sum = crunch(Integer.MAX_VALUE - 9));
    }

    static volatile long rounds;

    /** The VM may ask for a safepoint before the collector does, so the loop is the last to begin. */
    static void safepoint() throws InterruptedException {
        compileCrunch();
        start("bystander", () -> {
            while (true) {
                rounds++;
            }
        });
        while (rounds < 3_000_000) {
            Thread.sleep(10);
        }
        announceThen("cruncher", () -> sum = crunch(Integer.MAX_VALUE - 9));
        announceThen("collector", () -> {
            Thread.sleep(300);
            System.gc();
        });
    }

    static Object[] chain;

    /** Fills the heap with small objects, and then frees so many megabytes of it. */
    static void fill(int freed) {
        Harness.report("linked while there is room", true);
        for (int i = 0; i < freed * 64; i++) {
            KEPT.add(new byte[16 << 10]); // OpenJ9 keeps a separate area for those of 64 KB
        }
        try {
            while (true) {
                chain = new Object[] {chain, new Object(), new Object()};
            }
        } catch (OutOfMemoryError e) {
            KEPT.clear();
        }
    }

    static void thrash() {
        new CountDownLatch(1).countDown(); // links it while there is room
        CountDownLatch full = new CountDownLatch(1);
        startMany("allocator", 2, () -> {
            full.await();
            allocate();
        });
        announceThen("filler", () -> {
            fill(2);
            full.countDown();
        });
    }

    static void fullButCalm() {
        fill(3);
        start("trickle", () -> {
            while (true) {
                sink = new byte[1000];
                Thread.sleep(10);
            }
        });
    }

    static void churn() {
        start("allocator", Stuck::allocate);
    }

    static void explicitCollections() {
        for (int i = 0; i < 100_000; i++) {
            chain = new Object[] {chain};
        }
        start("eager", () -> {
            while (true) {
                System.gc();
            }
        });
    }

    static void holdNative(String name, int kind, int taken, int wanted) {
        long lock = newLock(kind);
        Harness.startPaused(name + "-holder", () -> {
            lock(taken, lock);
            Harness.pause();
        });
        start(name, () -> lock(wanted, lock));
    }

    static void readHeld() {
        holdNative("writer", RWLOCK, READ_HALF, RWLOCK);
    }

    static void everyWait() throws Exception {
        slowClassAndJoin();
        holdNative("robust", ROBUST, ROBUST, ROBUST);
        holdNative("inheriting", INHERITING, INHERITING, INHERITING);
        holdNative("reader", RWLOCK, RWLOCK, READ_HALF);
        long semaphore = newLock(SEMAPHORE);
        start("semaphore", () -> lock(SEMAPHORE, semaphore));
        start("latch", new CountDownLatch(1)::await);
        start("future", pool("runner", 1).submit(Harness::pause)::get);
        start("notify", () -> {
            int[] likeAnInitLock = new int[0];
            synchronized (likeAnInitLock) {
                likeAnInitLock.wait();
            }
        });
        InetAddress loopback = InetAddress.getByName("127.0.0.1");
        ServerSocket server = new ServerSocket(0, 9, loopback), idle = new ServerSocket(0, 9, loopback);
        Socket plain = new Socket(loopback, server.getLocalPort());
        Socket timed = new Socket(loopback, server.getLocalPort());
        timed.setSoTimeout(Integer.MAX_VALUE);
        SocketChannel channel = SocketChannel.open(new InetSocketAddress(loopback, server.getLocalPort()));
        KEPT.add(server);
        start("socket", plain.getInputStream()::read);
        start("timed-socket", timed.getInputStream()::read);
        start("channel", () -> channel.read(ByteBuffer.allocate(1)));
        start("acceptor", idle::accept);
        start("selector", Selector.open()::select);
        new ProcessBuilder("mkfifo", "fifo").start().waitFor();
        KEPT.add(new java.io.RandomAccessFile("fifo", "rw"));
        start("file", new FileInputStream("fifo")::read);
        Harness.report("port", server.getLocalPort());
        Harness.report("idle port", idle.getLocalPort());
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("stuck");
        Harness.arm();
        for (String name : args) {
            Stuck.class.getDeclaredMethod(name).invoke(null);
        }
        Harness.ready();
    }
}
