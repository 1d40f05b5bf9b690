import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/**
 * usage: Restless loop NAP WORK | write PORT. A thread that is in and out of calls that a stop
 * would cut short: an event loop that naps and works for so many microseconds, at a depth that
 * changes, or a writer of large buffers. Each line from the test has it report its counts.
 */
public class Restless {
    static final int DEEPEST = 7;
    static volatile long calls, cutShort;

    static native boolean nap(int microseconds);

    /** In every frame, `round` is the same, and `left` is one less than in the caller. */
    static long descend(long round, int left, int microseconds) {
        if (left > 0) {
            return descend(round, left - 1, microseconds) + round;
        }
        return nap(microseconds) ? round : ++cutShort;
    }

    static void loop(int nap, int work) {
        for (long round = 0; ; round++, calls++) {
            descend(round, (int) (round % DEEPEST), nap);
            for (long end = System.nanoTime() + 1000L * work; System.nanoTime() < end; ) {}
        }
    }

    static void write(int port) {
        ByteBuffer bytes = ByteBuffer.allocateDirect(16 << 20);
        InetSocketAddress reader = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
        try (SocketChannel channel = SocketChannel.open(reader)) {
            for (; ; calls++) {
                cutShort += channel.write(bytes.duplicate()) < bytes.capacity() ? 1 : 0;
            }
        } catch (java.io.IOException e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) {
        System.loadLibrary("restless");
        int number = Integer.parseInt(args[1]);
        Harness.start("restless", args[0].equals("write") ? () -> write(number)
                : () -> loop(number, Integer.parseInt(args[2])));
        while (true) {
            Harness.ready();
            Harness.report("calls", calls);
            Harness.report("cut short", cutShort);
        }
    }
}
