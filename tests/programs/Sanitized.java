import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;

/** Calls the bugs in sanitized.c that its arguments name, and reports each call's own trace. */
public class Sanitized {
    private static final List<String> ACTIONS = java.util.Arrays.asList(
            "nothing", "overflow", "misalign", "allocate", "release", "read", "copy", "divide");
    private static Throwable origin;

    static native int act(int action, Throwable origin);
    static native void overflowAt(int site);

    static int inner(int action, String word) {
        return act(action, origin = new Throwable()) + word.length();
    }

    static int outer(int action) {
        return inner(action, "seven") + action;
    }

    static void perform(String name) {
        outer(ACTIONS.indexOf(name));
        StringBuilder trace = new StringBuilder();
        for (StackTraceElement frame : origin.getStackTrace()) {
            trace.append(frame.getClassName()).append('.').append(frame.getMethodName());
            trace.append(':').append(frame.getLineNumber()).append('\n');
        }
        Harness.report(name, trace);
    }

    static void descend(int depth, int site) {
        if (depth == 0) {
            overflowAt(site);
        } else {
            descend(depth - 1, site);
        }
    }

    /** Thread "worker N" reports from N calls deep, while they all write to standard error too. */
    static void crowd(int threads, int each) throws InterruptedException {
        CyclicBarrier start = new CyclicBarrier(threads);
        List<Thread> workers = new ArrayList<>();
        for (int i = 0; i < threads; i++) {
            int number = i;
            workers.add(Harness.start("worker " + number, () -> {
                try {
                    start.await();
                } catch (Exception e) {
                    throw new IllegalStateException(e);
                }
                for (int j = 0; j < each; j++) {
                    System.err.print("noise\n");
                    descend(number, number * each + j);
                }
            }));
        }
        for (Thread worker : workers) {
            worker.join();
        }
    }

    static void timeReports(int count) {
        for (int site = 0; site < count; site++) {
            long start = System.nanoTime();
            descend(30, site);
            Harness.report("ns " + site, System.nanoTime() - start);
        }
    }

    static void inVirtualThread(Runnable body) throws Exception {
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body))
                .join();
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("sanitized");
        for (String word : args) {
            switch (word) {
                case "warm": Harness.warmUp(() -> outer(0)); break;
                case "hang": Harness.arm(); Harness.pause(); break;
                case "crowd": crowd(8, 8); break;
                case "deep": descend(2000, 0); break;
                case "time": timeReports(64); break;
                case "virtual": inVirtualThread(() -> perform("overflow")); break;
                case "quote":
                    System.err.print("a.c:1:2: runtime error: only quoted\n    #0 0x10 (<unknown module>)\n\n");
                    System.err.print("Unhandled exception\nType=only quoted\n");
                    break;
                default: perform(word);
            }
        }
        Harness.report("finished", true);
    }
}
