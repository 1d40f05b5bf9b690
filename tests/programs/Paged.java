import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/**
 * usage: Paged TEXT. A deadlock with a chain and a crowd behind it. TEXT is in threads' names, a
 * property and a map's key, and a class is named with markup. Its line of input fills the heap.
 */
public class Paged {
    static final String MARKUP = "<img src=x onerror=alert(1234)>";
    static final Map<String, Object> CACHE = new HashMap<>();

    /** Its name is as long as the markup that replaces it. */
    public static class PlaceholderForTheMarkup__ implements Runnable {
        public Runnable body;

        public void run() {
            body.run();
        }
    }

    static Class<?> renamed() throws Exception {
        String name = PlaceholderForTheMarkup__.class.getName();
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try (InputStream in = Paged.class.getResourceAsStream(name + ".class")) {
            for (int next; (next = in.read()) >= 0; ) {
                file.write(next);
            }
        }
        byte[] bytes = file.toString("ISO-8859-1").replace(name, MARKUP)
                .replace("Paged.java", "</pre><hr>").getBytes(StandardCharsets.ISO_8859_1);
        return new ClassLoader() {
            Class<?> define() {
                return defineClass(null, bytes, 0, bytes.length);
            }
        }.define();
    }

    static void takeBoth(Object first, Object second, Runnable between) {
        synchronized (first) {
            between.run();
            synchronized (second) {
                Harness.keep(first);
            }
        }
    }

    static Thread blocked(String name, Object first, Object second) {
        Thread thread = Harness.start(name, () -> takeBoth(first, second, () -> {}));
        Harness.awaitState(thread, Thread.State.BLOCKED);
        return thread;
    }

    public static void main(String[] args) throws Exception {
        String text = args[0];
        System.setProperty("hostile", text);
        Class<?> hostile = renamed();
        Runnable lock = (Runnable) hostile.getConstructor().newInstance();
        Object other = new Object(), behind = new StringBuilder();
        hostile.getField("body").set(lock, (Runnable) () -> takeBoth(
                lock, other, () -> blocked("right " + text, other, lock)));
        Thread left = Harness.start("left", lock);
        Harness.awaitState(left, Thread.State.BLOCKED);
        blocked("middle", behind, other);
        for (int i = 0; i < 7; i++) {
            blocked("crowd-" + i, new Object(), behind);
        }
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Socket client = new Socket(server.getInetAddress(), server.getLocalPort());
        Harness.start("reader", () -> {
            try {
                client.getInputStream().read();
            } catch (java.io.IOException e) {
                throw new java.io.UncheckedIOException(e);
            }
        });
        Harness.report("peer", "127.0.0.1:" + server.getLocalPort());
        Harness.ready();
        java.util.List<long[]> hoard = new java.util.ArrayList<>();
        CACHE.put("key " + text, hoard);
        while (!server.isClosed()) {
            hoard.add(new long[1000]);
        }
    }
}
