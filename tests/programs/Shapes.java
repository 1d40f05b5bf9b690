import java.util.Random;

/** usage: Shapes list|array|dense OBJECTS. The graphs that are hardest on an analyzer. */
public class Shapes {
    static class Link {
        Link next;
    }

    static class Knot {
        Knot a, b, c, d;
    }

    static Object all;

    static Object build(String shape, int count) {
        if (shape.equals("list")) {
            Link head = null;
            for (int i = 0; i < count; i++) {
                Link link = new Link();
                link.next = head;
                head = link;
            }
            return head;
        }
        Knot[] knots = new Knot[count];
        for (int i = 0; i < count; i++) {
            knots[i] = new Knot();
        }
        if (shape.equals("array")) {
            return knots;
        }
        Random random = new Random(1);
        for (int i = 0; i < count; i++) {
            knots[i].a = knots[(i + 1) % count];
            knots[i].b = knots[random.nextInt(count)];
            knots[i].c = knots[random.nextInt(count)];
            knots[i].d = knots[random.nextInt(count)];
        }
        return knots[0];
    }

    public static void main(String[] args) throws InterruptedException {
        Harness.start("builder", () -> all = build(args[0], Integer.parseInt(args[1]))).join();
        Harness.ready();
    }
}
