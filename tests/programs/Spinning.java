import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.atomic.AtomicLong;

/** Threads whose use of the CPU is known. Each argument names one, or a number of idle ones. */
public final class Spinning {
    static final AtomicLong ROUNDS = new AtomicLong(), WRITES = new AtomicLong(), SHORT = new AtomicLong();
    static final long[] SPENT = new long[3];
    static volatile long sink;
    static volatile Object garbage;

    static native long burn(int count);

    static long work(int count) {
        long value = sink;
        for (int i = 0; i < count; i++) {
            value = value * 6364136223846793005L + (value >>> 29);
        }
        return value;
    }

    static void large() {
        sink = work(600_000);
    }

    static void small() {
        sink = work(150_000);
    }

    static void inC() {
        sink = burn(250_000);
    }

    /** A part's shortest run is its cost, without the time that the thread waited for a CPU. */
    static void shares() {
        Runnable[] parts = {Spinning::large, Spinning::inC, Spinning::small};
        for (long last = System.nanoTime(); ; ROUNDS.incrementAndGet()) {
            for (int i = 0; i < parts.length; i++) {
                parts[i].run();
                long now = System.nanoTime();
                SPENT[i] = SPENT[i] == 0 ? now - last : Math.min(SPENT[i], now - last);
                last = now;
            }
        }
    }

    static void steady() {
        while (true) {
            sink = work(100_000);
            ROUNDS.incrementAndGet();
        }
    }

    static void fleeting() throws Exception {
        while (true) {
            Stuck.start("request", Spinning::large).join();
        }
    }

    static void impostor() {
        Thread.currentThread().setName("G1 report");
        steady();
    }

    static void collecting() {
        for (int i = 0; i < 200_000; i++) {
            garbage = new Object[] {garbage};
        }
        while (true) {
            System.gc();
        }
    }

    /** Computes, and then writes more than the socket can hold, in one call. */
    static void writing() throws Exception {
        ServerSocketChannel server = ServerSocketChannel.open();
        server.bind(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0));
        SocketChannel out = SocketChannel.open(server.getLocalAddress()), in = server.accept();
        Stuck.start("reading", () -> {
            ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 20);
            while (in.read(buffer) >= 0) {
                ((java.nio.Buffer) buffer).clear();
            }
        });
        ByteBuffer buffer = ByteBuffer.allocateDirect(16 << 20);
        while (true) {
            large();
            ((java.nio.Buffer) buffer).clear();
            out.write(buffer);
            (buffer.hasRemaining() ? SHORT : WRITES).incrementAndGet();
        }
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("spinning");
        Harness.arm();
        for (String name : args) {
            if (Character.isDigit(name.charAt(0))) {
                Stuck.startMany("idle", Integer.parseInt(name), Harness::pause);
            } else {
                java.lang.reflect.Method method = Spinning.class.getDeclaredMethod(name);
                Stuck.start(name, () -> method.invoke(null));
            }
        }
        Thread.sleep(1000);
        while (true) {
            Harness.report("rounds", ROUNDS);
            Harness.report("nanoseconds", System.nanoTime());
            Harness.report("writes", WRITES);
            Harness.report("short", SHORT);
            Harness.report("spent", SPENT[0] + " " + SPENT[1] + " " + SPENT[2]);
            Harness.ready();
        }
    }
}
