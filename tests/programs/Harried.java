import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Does, over and over, what a careless tracer would break: it takes faults that the VM means to
 * handle, starts threads, sleeps, waits for a lock and collects garbage. Each round is checked.
 */
public class Harried {
    private static final int STEPS = 2000;
    private static final AtomicInteger ROUNDS = new AtomicInteger();
    private static final AtomicInteger WRONG_ROUNDS = new AtomicInteger();
    private static final Object LOCK = new Object();
    private static volatile boolean stop;

    static int overflow(int depth) {
        return overflow(depth + 1) + 1;
    }

    static long sum() {
        long sum = 0;
        for (int i = 0; i < STEPS; i++) {
            int[] box = i % 100 == 0 ? null : new int[1 + i % 500];
            try {
                synchronized (LOCK) {
                    box[0] = i;
                }
                sum += box[0];
            } catch (NullPointerException e) {
                sum += i;
            }
        }
        return sum;
    }

    /** A stack overflow is always a real SIGSEGV on HotSpot, so a lost signal would show. */
    static boolean overflowsInNewThread() throws Exception {
        CompletableFuture<Boolean> caught = new CompletableFuture<>();
        Runnable body = () -> {
            try {
                overflow(0);
            } catch (StackOverflowError e) {
                caught.complete(true);
            }
        };
        Thread thread = new Thread(null, body, "brief", 160 << 10);
        thread.start();
        thread.join();
        return caught.getNow(false);
    }

    static boolean sleepsLongEnough() throws InterruptedException {
        long start = System.nanoTime();
        Thread.sleep(2);
        return System.nanoTime() - start >= 1_000_000;
    }

    static void work() {
        do {
            WRONG_ROUNDS.incrementAndGet(); // stays counted if the round throws
            try {
                if (sum() == STEPS * (STEPS - 1L) / 2 && overflowsInNewThread() && sleepsLongEnough()) {
                    WRONG_ROUNDS.decrementAndGet();
                }
            } catch (Exception e) {
                e.printStackTrace();
            }
            ROUNDS.incrementAndGet();
        } while (!stop);
    }

    public static void main(String[] args) throws InterruptedException {
        Thread[] workers = {Harness.start("busy-0", Harried::work), Harness.start("busy-1", Harried::work)};
        Harness.ready();
        stop = true;
        for (Thread worker : workers) {
            worker.join();
        }
        Harness.report("rounds", ROUNDS);
        Harness.report("wrong rounds", WRONG_ROUNDS);
        Harness.ready();
    }
}
