/** usage: Browsed [crash]. Holds objects to browse, and changes them or crashes when resumed. */
public class Browsed {
    static class Item {
        int id = 1;
    }

    static final class Order extends Item {
        int id = 2;
        String customer = "Zo\u00eb";
        Integer boxed = 1234;
        int[] squares = new int[25_000];
        Order self = this;
        long version;
    }

    static final Order ORDER = new Order();

    static void handle(Order order, int quantity, String note, Runnable action) {
        synchronized (order) {
            action.run(); // the calling line
        }
        Harness.keep(order, quantity, note);
    }

    static void descend(int depth, Runnable action) {
        if (depth == 0) {
            handle(ORDER, 42, "rush", action);
        } else {
            descend(depth - 1, action);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < ORDER.squares.length; i++) {
            ORDER.squares[i] = i * i;
        }
        if (args.length > 0) {
            System.loadLibrary("crasher");
            Harness.ready();
            Harness.start("worker", () -> descend(3, () -> Crasher.writeTo(0x1234))).join();
        }
        Runnable pause = Harness::pause;
        Harness.warmUp(() -> descend(1, pause));
        Harness.startPaused("worker", () -> descend(100, pause));
        while (true) {
            Harness.ready();
            ORDER.version++;
            ORDER.customer = "customer " + ORDER.version;
            ORDER.squares = new int[] {-1};
            System.gc();
        }
    }
}
