/** One of each thing that an answer can hold: kinds of value, of frame and of lock. */
public class Varied {
    static final class Node {
        Node next = this;
        Object shared, again;
        long[] numbers = new long[300];
        Class<?> type = String.class;
    }

    static final class Point {
        int x;
        double y;
    }

    static final Node ROOT = new Node();

    static double inner(int number, String text, Node node) {
        Point point = new Point();
        point.x = number;
        point.y = number / 4.0;
        synchronized (node) {
            Harness.pause();
        }
        Harness.keep(text, node);
        return point.x + point.y;
    }

    static double outer(int number, long dropped, String text) {
        return inner(number + (int) dropped, text, ROOT) + number;
    }

    public static void main(String[] args) throws InterruptedException {
        ROOT.shared = ROOT.again = new Point();
        Harness.warmUp(() -> outer(1, 2, "warm"));
        Harness.startPaused("varied", () -> outer(40, 2, "tëxt ☃"));
        Locking.calm();
        Locking.deadlocks();
        Locking.abandoned();
        Harness.ready();
    }
}
