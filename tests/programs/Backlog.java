import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/** One finalizer never returns, so objects and cleared references wait behind it. */
public class Backlog {
    static final int COUNT = 30;
    static final ReferenceQueue<Object> QUEUE = new ReferenceQueue<>();
    static final List<Object> KEPT = new ArrayList<>();
    static volatile boolean stuck;

    @SuppressWarnings({"deprecation", "removal"})
    static class Stuck {
        @Override
        protected void finalize() throws InterruptedException {
            stuck = true;
            Thread.sleep(Long.MAX_VALUE);
        }
    }

    @SuppressWarnings({"deprecation", "removal"})
    static class Waiting {
        @Override
        protected void finalize() {
            stuck = false;
        }
    }

    static class Cleared extends WeakReference<Object> {
        Cleared() {
            super(new Object(), QUEUE);
        }
    }

    public static void main(String[] args) {
        new Stuck();
        while (!stuck) {
            System.gc();
        }
        for (int i = 0; i < COUNT; i++) {
            new Waiting();
            KEPT.add(new Cleared());
        }
        System.gc();
        KEPT.clear();
        Harness.ready();
    }
}
