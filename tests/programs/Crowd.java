import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * usage: Crowd OBJECTS [LENGTH...]. A heap of that many small objects, of the kinds that fill real
 * ones, and an array of longs of each length, whose last element is that length. With
 * -Dcollect=true it goes on collecting.
 */
public class Crowd {
    /** An order, its name, the name's bytes, its items, and a map's entry. */
    static final int OBJECTS_IN_AN_ORDER = 5;

    static class Order {
        long id;
        double price;
        String name;
        int[] items;
        Order previous;
    }

    static final List<Map<String, Order>> BOOKS = new ArrayList<>();
    static long[][] arrays;

    public static void main(String[] args) {
        Order last = null;
        for (int i = 0; i < Integer.parseInt(args[0]) / OBJECTS_IN_AN_ORDER; i++) {
            if (i % 10_000 == 0) {
                BOOKS.add(new HashMap<>(20_000));
                last = null;
            }
            Order order = new Order();
            order.id = i;
            order.price = i / 4.0;
            order.name = Integer.toString(i);
            order.items = new int[i % 8];
            order.previous = last;
            BOOKS.get(BOOKS.size() - 1).put(order.name, order);
            last = order;
        }
        arrays = new long[args.length - 1][];
        for (int i = 0; i < arrays.length; i++) {
            arrays[i] = new long[Integer.parseInt(args[i + 1])];
            arrays[i][arrays[i].length - 1] = arrays[i].length;
        }
        System.gc();
        if (Boolean.getBoolean("collect")) {
            Harness.start("collector", () -> {
                while (true) {
                    System.gc();
                }
            });
        }
        Harness.ready();
    }
}
