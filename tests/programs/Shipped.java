/**
 * usage: Shipped LIBRARY. A service with a JNI library, a held lock and known values. The next line
 * says how it should die: "fault" or "abort".
 */
public class Shipped {
    static class Ledger {
        final String owner = "Ada";
        final long[] sums = {3, 1L << 40};
    }

    static final Ledger LEDGER = new Ledger();

    static native int relay(int amount);

    static native int tid();

    static native void die(boolean abort);

    static int callBack(int amount, int line) {
        Harness.report("line", line);
        Harness.pause();
        return amount;
    }

    static void serve(int amount, String order) {
        Harness.report("tid", tid());
        synchronized (LEDGER) {
            relay(amount + 1);
        }
        Harness.keep(amount, order);
    }

    static void queue() {
        synchronized (LEDGER) {
            Harness.keep();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        System.load(args[0]);
        Harness.startPaused("worker", () -> serve(42, "order-7"));
        Harness.awaitState(Harness.start("waiter", Shipped::queue), Thread.State.BLOCKED);
        Harness.reportTraces();
        boolean abort = Harness.ready().equals("abort");
        Harness.start("victim", () -> die(abort)).join();
    }
}
