import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/** Objects of every shape, for print. */
public class Statics {
    enum Planet {
        EARTH,
        MARS {
            @Override
            public String toString() {
                return "not its name";
            }
        }
    }

    static class Base {
        static int inherited = 11;
        int shadowed = 1;
        long wide = Long.MIN_VALUE;
    }

    static class Node extends Base {
        int shadowed = 2;
        String label;
        Node next;

        Node(String label, Node next) {
            this.label = label;
            this.next = next;
        }

        static class Deeper {
            static short found = -7;
        }
    }

    /** Each primitive type, next to one another in memory. */
    static class Primitives {
        boolean z = true;
        byte b = -128;
        char c = '\'';
        short s = -32768;
        int i = Integer.MIN_VALUE;
        long j = Long.MAX_VALUE;
        float f = -0.0f;
        double d = Double.NaN;
    }

    static Primitives primitives = new Primitives();
    static Object[] boxes = {true, (byte) -1, '\n', (short) 300, 70000, -5L, 1e10f, 0.001};
    static Object planet = Planet.MARS;
    static Object unit = TimeUnit.SECONDS;
    static Object type = Node.class;
    static Object nothing;
    static String latin = "caf\u00e9 \"\\";
    static String wide = "\u65e5\ud83d\ude00 \ud800 \0\u001b\u007f\u009b\u202e";
    static String[] lengthy = {new String(new char[5000]).replace('\0', 'x')};
    static int[][] grid = {{1, 2}, {}, null};
    static byte[] huge = new byte[3_000_000];
    static Node ring = new Node("a", new Node("b", null));
    static Node[] twice = new Node[2];
    static Node chain;
    static Object[] tangle = new Object[100];

    static int work(Node node, int[] numbers) {
        Harness.pause();
        return node.shadowed + numbers.length;
    }

    public static void main(String[] args) {
        Node.Deeper.found--;
        huge[huge.length - 1] = 42;
        ring.next.next = ring;
        Arrays.fill(twice, new Node("shared", null));
        for (int i = 0; i < 5000; i++) {
            chain = new Node("link", chain);
        }
        Arrays.setAll(tangle, i -> new Object[tangle.length]);
        for (Object row : tangle) {
            System.arraycopy(tangle, 0, row, 0, tangle.length);
        }
        Harness.warmUp(() -> work(ring, grid[0]));
        Harness.startPaused("worker", () -> work(ring, new int[] {4, 5, 6}));
        Harness.ready();
    }
}
