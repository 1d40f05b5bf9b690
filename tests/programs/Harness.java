import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/** A test program's side of the conversation with tests/support/jvm.py. */
public final class Harness {
    /** After this many calls, a method runs in the mode that the test asked for. */
    public static final int WARM_UP = 12_000;

    private static final BufferedReader INPUT =
            new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    private static final Map<Thread, Throwable> PAUSED = new ConcurrentHashMap<>();
    private static volatile Object kept;
    private static volatile boolean armed;

    private Harness() {}

    /** Tells the test something that the program knows to be true. */
    public static void report(String name, Object value) {
        System.out.println("FACT [" + quote(name) + "," + quote(String.valueOf(value)) + "]");
    }

    /** Hands over to the test and returns its next line. Exits if the test has gone. */
    public static String ready() {
        System.out.println("READY");
        try {
            String line = INPUT.readLine();
            if (line == null) {
                Runtime.getRuntime().halt(0);
            }
            return line;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Sleeps for ever once armed, and returns at once until then. Keeping that branch out of the
     * caller stops the JIT from compiling it as a trap.
     */
    public static void pause() {
        while (armed) {
            PAUSED.put(Thread.currentThread(), new Throwable());
            try {
                Thread.sleep(Long.MAX_VALUE);
            } catch (InterruptedException e) {
                return;
            }
        }
    }

    public static void pauseAtZero(int countdown) {
        if (countdown == 0) {
            pause();
        }
    }

    /** Uses the values, so that they are live up to this call. */
    public static void keep(Object... values) {
        kept = values;
    }

    /** Reports "NAME.trace" for each paused thread: Java's own account of who called pause(). */
    public static void reportTraces() {
        PAUSED.forEach((thread, origin) -> {
            StringBuilder trace = new StringBuilder();
            StackTraceElement[] frames = origin.getStackTrace();
            for (int i = 1; i < frames.length; i++) {
                trace.append(frames[i].getClassName()).append('.').append(frames[i].getMethodName());
                trace.append(':').append(Math.max(0, frames[i].getLineNumber())).append('\n');
            }
            report(thread.getName() + ".trace", trace);
        });
    }

    public static void arm() {
        armed = true;
    }

    /** Runs each body often enough to be compiled. Call it before arming. */
    public static void warmUp(Runnable... bodies) {
        for (Runnable body : bodies) {
            for (int i = 0; i < WARM_UP; i++) {
                body.run();
            }
        }
    }

    public static Thread start(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** Arms, then starts a thread and returns once it sleeps in pause(). */
    public static Thread startPaused(String name, Runnable body) {
        arm();
        Thread thread = start(name, body);
        awaitPaused(thread);
        return thread;
    }

    public static void awaitPaused(Thread thread) {
        while (!PAUSED.containsKey(thread)) {
            yieldTo(thread);
        }
        // JDK 20 does not tell a virtual thread's timed waits from its others.
        boolean untimed = thread.getClass().getName().equals("java.lang.VirtualThread")
                && System.getProperty("java.specification.version").equals("20");
        awaitState(thread, untimed ? Thread.State.WAITING : Thread.State.TIMED_WAITING);
    }

    public static void awaitState(Thread thread, Thread.State state) {
        while (thread.getState() != state) {
            yieldTo(thread);
        }
    }

    private static void yieldTo(Thread thread) {
        if (!thread.isAlive()) {
            throw new IllegalStateException(thread.getName() + " has ended");
        }
        LockSupport.parkNanos(200_000);
    }

    private static String quote(String text) {
        StringBuilder json = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            if (c < ' ' || c > '~' || c == '"' || c == '\\') {
                json.append("\\u").append(Integer.toHexString(0x10000 | c).substring(1));
            } else {
                json.append(c);
            }
        }
        return json.append('"').toString();
    }
}
