import java.io.File;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Puts a secret in each place where a program has data, as near as it can to what a stack or a lock
 * needs. They come from the environment: a text as it is, a number in hexadecimal. Its line of
 * input says how to die.
 */
public class Secrets {
    /** A compiler copies these into its code and its debug information. */
    static final long CONSTANT = number("CONSTANT");
    static long staticLong = number("STATIC");
    static volatile boolean spinning;
    static volatile long sink;
    static Object[] kept;

    static native void hold(boolean fault);
    static native boolean isHolding();
    static native void fatalError();
    static native void failAssertion();

    static String text(String name) {
        return new String(System.getenv(name).toCharArray());
    }

    static long number(String name) {
        return Long.parseUnsignedLong(System.getenv(name), 16);
    }

    /** An int field shares a word with its object's header. */
    static final class Account {
        int first = (int) number("INT_FIELD");
        long wide = number("LONG_FIELD");
        float single = Float.intBitsToFloat((int) number("FLOAT_FIELD"));
        double real = Double.longBitsToDouble(number("DOUBLE_FIELD"));
    }

    static final class Owner extends Thread {
        final long own = number("THREAD_FIELD");
        final byte[] before = text("NEIGHBOUR").getBytes();

        Owner(Runnable body, String name) {
            super(body, new String(name.toCharArray()));
            setDaemon(true);
        }
    }

    static final class Refusal extends RuntimeException {
        Refusal() {
            super(text("EXCEPTION"));
        }
    }

    static long interpreted(long wide, double real, int narrow, String text) {
        Refusal refusal = new Refusal();
        Harness.pause();
        return wide + (long) real + narrow + text.length() + refusal.hashCode();
    }

    /** More values than there are registers, all live across the call. */
    static long compiled(long a, Object lock, int depth) {
        long constant = CONSTANT, b = a ^ depth;
        synchronized (lock) {
            long inner = depth == 0 ? 0 : compiled(a, lock, depth - 1);
            Harness.pauseAtZero(depth);
            return inner * a + b + constant;
        }
    }

    static long unlocked(long a) {
        Harness.pause();
        return a;
    }

    static void spin(long a, int rounds) {
        for (int i = 0; i < rounds; i += spinning ? 0 : 1) {
            sink = sink * CONSTANT + a;
        }
    }

    static void lockAll(Object[] monitors, int index, Runnable body) {
        if (index == monitors.length) {
            body.run();
            return;
        }
        synchronized (monitors[index]) {
            lockAll(monitors, index + 1, body);
        }
    }

    static void deadlock(Object monitor) {
        ReentrantLock lock = new ReentrantLock();
        CountDownLatch both = new CountDownLatch(2);
        Runnable meet = () -> {
            for (both.countDown(); both.getCount() > 0; ) {
                Thread.yield();
            }
        };
        Thread left = Harness.start("left", () -> lockAll(new Object[] {monitor}, 0, () -> {
            meet.run();
            lock.lock();
        }));
        Thread right = Harness.start("right", () -> {
            lock.lock();
            meet.run();
            lockAll(new Object[] {monitor}, 0, meet);
        });
        Harness.awaitState(right, Thread.State.BLOCKED);
        Harness.awaitState(left, Thread.State.WAITING);
    }

    /** Finding the second reader takes a search of its thread-local variables. */
    static void shareReadLock() {
        ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
        for (int i = 0; i < 2; i++) {
            Harness.startPaused("reader-" + i, () -> {
                ThreadLocal<String> session = new ThreadLocal<>();
                session.set(text("THREAD_LOCAL"));
                lock.readLock().lock();
                Harness.pause();
                Harness.keep(session);
            });
        }
        Harness.awaitState(Harness.start("writer", lock.writeLock()::lock), Thread.State.WAITING);
    }

    static void startVirtual(Runnable body) throws Exception {
        try {
            Object thread = Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
            Harness.awaitPaused((Thread) thread);
        } catch (NoSuchMethodException e) {
            Harness.report("virtual", false);
        }
    }

    static ByteBuffer mapFile() throws Exception {
        try (RandomAccessFile file = new RandomAccessFile(new File(text("MAPPED_PATH")), "rw")) {
            return file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 4096);
        }
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("secrets");
        System.setProperty("set.later", text("LATE_PROPERTY"));
        Object warm = new Object();
        Harness.warmUp(() -> compiled(1, warm, 1), () -> unlocked(1), () -> spin(1, 2));

        long local = number("INTERPRETED_LONG"), inCompiled = number("COMPILED");
        Harness.startPaused("interpreted", () -> interpreted(local,
                Double.longBitsToDouble(number("INTERPRETED_DOUBLE")),
                (int) number("INTERPRETED_INT"), text("LOCAL_STRING")));
        Harness.startPaused("compiled", () -> compiled(inCompiled, new Account(), 2));
        Harness.startPaused("unlocked", () -> unlocked(inCompiled));
        startVirtual(() -> unlocked(number("VIRTUAL")));
        startVirtual(() -> interpreted(number("VIRTUAL"), 0, 0, ""));

        Object[] monitors = {
            new Account(), text("STRING"), "\u20ac" + text("WIDE_STRING"), text("BYTES").getBytes(),
            text("CHARS").toCharArray(), new long[] {number("LONGS")}, Long.valueOf(number("BOX")),
            Secrets.class,
        };
        Thread owner = new Owner(() -> lockAll(monitors, 0, Harness::pause), "owner");
        owner.start();
        Harness.awaitPaused(owner);
        deadlock(new Account());
        shareReadLock();
        kept = new Object[] {mapFile(), ByteBuffer.allocateDirect(64).put(text("DIRECT").getBytes())};

        Harness.start("native", () -> hold(false));
        while (!isHolding()) {
            Thread.yield();
        }
        for (String line = Harness.ready(); ; line = Harness.ready()) {
            if (line.equals("spin")) {
                spinning = true;
                sink = 0;
                Harness.start("spinning", () -> spin(number("SPINNING"), 1));
                while (sink == 0) {
                    Thread.yield();
                }
            } else {
                die(line);
            }
        }
    }

    static void die(String how) throws InterruptedException {
        Harness.start("victim", () -> {
            switch (how) {
                case "fault": hold(true); break;
                case "fatal": fatalError(); break;
                case "assert": failAssertion(); break;
                default: throw new IllegalArgumentException(how);
            }
        }).join();
    }
}
