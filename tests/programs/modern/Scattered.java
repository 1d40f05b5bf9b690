import java.util.concurrent.locks.LockSupport;

/** usage: Scattered THREADS TEXT. Virtual threads with long names, no two with the same stack. */
public class Scattered {
    static void descend(int path) {
        if (path == 1) {
            while (true) {
                LockSupport.park();
            }
        } else if (path % 2 == 0) {
            even(path / 2);
        } else {
            odd(path / 2);
        }
    }

    static void even(int path) {
        descend(path);
    }

    static void odd(int path) {
        descend(path);
    }

    public static void main(String[] args) {
        Thread[] threads = new Thread[Integer.parseInt(args[0])];
        for (int n = 0; n < threads.length; n++) {
            int path = n + 1;
            threads[n] = Thread.ofVirtual().name(args[1] + n).start(() -> descend(path));
        }
        for (Thread thread : threads) {
            Harness.awaitState(thread, Thread.State.WAITING);
        }
        Harness.ready();
        Harness.keep((Object) threads);
    }
}
