/** Calls one method with values that a breakpoint's condition has to tell apart. */
public class Choices {
    static final Choices FIRST = new Choices(), SECOND = new Choices();
    static int calls;
    int weight = 7;

    void take(int turn, Integer boxed, Object any, String word, Choices other) {
        calls++; // take
    }

    // between

    public static void main(String[] args) {
        FIRST.take(0, 0, "text", null, SECOND);
        FIRST.take(1, 1000, 2.5, "one", FIRST);
        SECOND.take(2, null, null, new String("a \"b\" == c"), null);
        FIRST.take(3, 3, 3L, "", SECOND);
        System.out.println("calls " + calls + " " + Inner.one());
    }

    static class Inner {
        static int one() {
            return 1; // inner
        }
    }
}
