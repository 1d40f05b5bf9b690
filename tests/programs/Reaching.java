/** A sleeping thread whose frame refers to a long chain, a wide tree and a long array. */
public class Reaching {
    static final int LINKS = 150;
    static final int WIDTH = 200;

    static class Link {
        Link next;
        long number;
        String label;
        long[] padding = new long[64];
    }

    /** It has no frame, so nothing on a stack leads to its field. */
    static class Aside {
        static Link last;
    }

    static int hold(Link chain, Object[][] tree, int[] numbers) {
        Harness.pause();
        return chain.label.length() + tree.length + numbers.length;
    }

    static Link chain() {
        Link first = null;
        for (int n = LINKS; n >= 1; n--) {
            Link link = new Link();
            link.next = first;
            link.number = 1_000_000L + n;
            link.label = "link " + n;
            Aside.last = Aside.last == null ? link : Aside.last;
            first = link;
        }
        return first;
    }

    static Object[][] tree(int width) {
        Object[][] tree = new Object[width][width];
        for (int i = 0; i < width * width; i++) {
            tree[i / width][i % width] = new int[] {i};
        }
        return tree;
    }

    public static void main(String[] args) {
        Object[][] tree = tree(args.length > 0 ? WIDTH : 2);
        int[] numbers = new int[100_000];
        for (int i = 0; i < numbers.length; i++) {
            numbers[i] = i + 1;
        }
        Link chain = chain();
        Harness.startPaused("holder", () -> hold(chain, tree, numbers));
        while (true) {
            Harness.ready();
        }
    }
}
