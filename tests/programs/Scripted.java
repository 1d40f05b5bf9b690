import java.util.*;
import java.util.concurrent.ConcurrentHashMap;

/** usage: Scripted. Holds values for a script to read, and counts each time that it is resumed. */
public class Scripted {
    enum State {
        OPEN,
        PAID
    }

    static class Item {
        int id = -1;
    }

    static final class Order extends Item {
        final int id;
        final State state;
        final Map<String, Integer> lines = new LinkedHashMap<>();

        Order(int id, State state) {
            this.id = id;
            this.state = state;
            lines.put("tea", id);
            lines.put("milk", 2);
        }
    }

    static final class Plain {
        boolean flag = true;
        char letter = '\'';
        long least = Long.MIN_VALUE;
        float tenth = 0.1f;
        float largest = Float.MAX_VALUE;
        Float boxedTenth = 0.1f;
        double huge = -1.5e300;
        double infinite = Double.NEGATIVE_INFINITY;
        Object nothing;
        String text = "Zo\u00eb \\u0041 \"\n\0\ud83d\ude00\ud800";
        String longText = String.join("", Collections.nCopies(5000, "ab"));
        byte[] bytes = {0, -1, 127};
        int[][] grid = {{1}, {}, null};
    }

    static final List<Order> ORDERS =
            new ArrayList<>(Arrays.asList(new Order(7, State.OPEN), new Order(8, State.PAID)));
    static final Plain PLAIN = new Plain();
    static final Map<Object, Object> MIXED = new ConcurrentHashMap<>();
    static final Map<String, String> EMPTY = new HashMap<>();
    static final Set<String> NONE = new TreeSet<>();
    static final List<Boolean> MANY = new ArrayList<>();
    static final int[] SQUARES = new int[1000];
    static final Exception FAILURE = new IllegalStateException("late");
    static int round;

    static void handle(Order order, int quantity) {
        String dead = "dead" + quantity;
        Harness.keep(dead);
        Harness.pause(); // the pausing line
        Harness.keep(order, quantity);
    }

    public static void main(String[] args) {
        MIXED.put(1, "int");
        MIXED.put(1L, "long");
        MIXED.put(State.PAID, "enum");
        MIXED.put(ORDERS.get(0), "object");
        for (int i = 0; i < 100_010; i++) {
            MANY.add(i % 7 == 0);
        }
        Arrays.setAll(SQUARES, i -> i * i);
        Harness.warmUp(() -> handle(ORDERS.get(1), 1));
        Harness.startPaused("worker", () -> handle(ORDERS.get(0), 42));
        Harness.report("line", FAILURE.getStackTrace()[0].getLineNumber());
        while (true) {
            Harness.ready();
            round++;
        }
    }
}
