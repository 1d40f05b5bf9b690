/** An object that C2 replaces by its fields, which are declared in another order than they lie. */
public class Dissolved {
    static class Base {
        short first;
        long second;
    }

    static final class Parts extends Base {
        byte b;
        long l;
        int i;
        Object o;
        short s;
    }

    static int hold(int n) {
        Parts parts = new Parts();
        parts.first = (short) (n + 1);
        parts.second = n + 2;
        parts.b = (byte) (n + 3);
        parts.l = n + 4;
        parts.i = n + 5;
        parts.s = (short) (n + 6);
        parts.o = "word";
        Harness.pause();
        long sum = parts.first + parts.second + parts.b + parts.l + parts.i + parts.s;
        return (int) sum + (parts.o == null ? 0 : 1);
    }

    static int counter;

    public static void main(String[] args) {
        Harness.warmUp(() -> hold(counter++));
        Harness.startPaused("holder", () -> hold(10));
        Harness.ready();
    }
}
