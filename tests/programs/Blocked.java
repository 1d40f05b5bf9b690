import java.io.File;
import java.io.RandomAccessFile;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * usage: Blocked SEMAPHORE CALL... Threads that sleep for ever, in Java's blocking I/O and in these
 * calls of blocked.c. Each line from the test has it report those whose call has ended.
 */
public class Blocked {
    static final int MORE_THAN_FITS = 32 << 20;
    static final List<String> ENDED = new CopyOnWriteArrayList<>();
    static final List<Object> PEERS = new CopyOnWriteArrayList<>();

    interface Call {
        void run() throws Exception;
    }

    static native void begin(int semaphore);

    static native void block(String call);

    static native void blockInGrowingFrame();

    static native int endedWithoutJava();

    static void sleepIn(String name, Call call) {
        try {
            call.run();
        } catch (Exception e) {
            e.printStackTrace();
        }
        ENDED.add(name);
    }

    static void start(String name, Call call) {
        Harness.start("in " + name, () -> sleepIn(name, call));
    }

    static SocketChannel unread() throws Exception {
        try (ServerSocketChannel server = ServerSocketChannel.open()) {
            server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            SocketChannel channel = SocketChannel.open(server.getLocalAddress());
            PEERS.add(server.accept());
            return channel;
        }
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("blocked");
        begin(Integer.parseInt(args[0]));
        for (int i = 1; i < args.length; i++) {
            String call = args[i];
            start(call, call.equals("lost-frame") ? Blocked::blockInGrowingFrame : () -> block(call));
        }
        ByteBuffer bytes = ByteBuffer.allocateDirect(MORE_THAN_FITS);
        RandomAccessFile file = new RandomAccessFile(new File("sparse"), "rw");
        file.setLength(MORE_THAN_FITS);
        Pipe pipe = Pipe.open();
        PEERS.add(pipe);
        start("channel-write", () -> unread().write(bytes.duplicate()));
        start("gathering-write", () -> unread().write(new ByteBuffer[] {bytes.duplicate()}));
        start("pipe-write", () -> pipe.sink().write(bytes.duplicate()));
        start("transfer", () -> file.getChannel().transferTo(0, MORE_THAN_FITS, unread()));
        start("select", () -> Selector.open().select());
        InetAddress loopback = InetAddress.getLoopbackAddress();
        start("accept", () -> new ServerSocket(0, 1, loopback).accept());
        ServerSocket silent = new ServerSocket(0, 1, loopback);
        PEERS.add(silent);
        start("stream-read", () -> new Socket(loopback, silent.getLocalPort()).getInputStream().read());
        while (true) {
            Harness.ready();
            Harness.report("ended", ENDED + (endedWithoutJava() > 0 ? " and without-java" : ""));
        }
    }
}
