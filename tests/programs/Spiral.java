/** Collects all the time, while known objects of one size slide down among garbage of that size. */
public class Spiral {
    static final int LINKS = 150_000;

    static class Link {
        Link next;
    }

    static class Chaff {
        Chaff next;
    }

    static Link head;
    static Chaff chaff;

    public static void main(String[] args) throws InterruptedException {
        Harness.start("builder", () -> {
            for (int i = 0; i < LINKS; i++) {
                Chaff piece = new Chaff();
                piece.next = chaff;
                chaff = piece;
                Link link = new Link();
                link.next = head;
                head = link;
            }
        }).join();
        Harness.report("links", LINKS);
        Harness.start("collector", () -> {
            while (true) {
                // One piece in a hundred dies, all along the heap, and is made anew elsewhere.
                int count = 0;
                for (Chaff piece = chaff; piece != null && piece.next != null; piece = piece.next) {
                    if (++count % 100 == 0) {
                        piece.next = piece.next.next;
                    }
                }
                for (int i = 0; i < count / 100; i++) {
                    Chaff piece = new Chaff();
                    piece.next = chaff;
                    chaff = piece;
                }
                System.gc();
            }
        });
        Harness.ready();
    }
}
