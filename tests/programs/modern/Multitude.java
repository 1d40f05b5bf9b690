import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** usage: Multitude THREADS. A server's virtual threads, each parked in the midst of a request. */
public class Multitude {
    record Request(int number, String path) {}

    static final int DEPTH = 3;

    static int handle(Request request, int number, int depth) {
        if (depth > 1) {
            return handle(request, number, depth - 1) + depth;
        }
        while (number >= 0) {
            LockSupport.park(request);
        }
        return request.path().length();
    }

    public static void main(String[] args) {
        Thread[] threads = new Thread[Integer.parseInt(args[0])];
        int[] made = {0};
        ExecutorService executor = Executors.newThreadPerTaskExecutor(task -> {
            int number = made[0]++;
            return threads[number] = Thread.ofVirtual().name("request-" + number).unstarted(task);
        });
        for (int n = 0; n < threads.length; n++) {
            int number = n;
            executor.execute(() -> handle(new Request(number, "/item/" + number), number, DEPTH));
        }
        for (Thread thread : threads) {
            Harness.awaitState(thread, Thread.State.WAITING);
        }
        Harness.report("frames of handle", DEPTH * threads.length);
        Harness.ready();
        Harness.keep(executor);
    }
}
