/** Two objects that OpenJ9's compiler can allocate in a frame. */
public class Unescaped {
    static final class Node {
        Node next;
        int number;
    }

    static final Node IN_HEAP = new Node();

    static int hold(Node first) {
        Harness.pause();
        return first.number;
    }

    static int relay(Node second) {
        Node first = new Node();
        first.next = IN_HEAP;
        return hold(first) + second.number;
    }

    static int build(int number) {
        Node second = new Node();
        second.number = number;
        return relay(second);
    }

    public static void main(String[] args) {
        Harness.warmUp(() -> build(1));
        Harness.startPaused("holder", () -> build(42));
        Harness.ready();
    }
}
