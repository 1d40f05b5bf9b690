/** Compiled code with an inlined call, a real call, an embedded object and a stack parameter. */
public class Listed {
    static volatile Object sink;

    static class Made {}

    static long outer(int first, double second, long c, long d, long e, long f, long g, long last) {
        sink = "embedded";
        sink = new Made();
        inner();
        return last + first;
    }

    static void inner() {
        apart();
    }

    static void apart() {
        Harness.pause();
    }

    static void apart(int overload) {}

    static String varied(int n) {
        long[] array = new long[300];
        try {
            switch (n) {
                case -1:
                    return "tab\t" + n;
                case 1000:
                    n += 1000;
                    break;
                default:
                    sink = (Runnable) () -> {};
            }
            array[n] = 123456789012L;
        } catch (RuntimeException e) {
            sink = 2.5f;
        }
        for (int i = 0; i < 2; i++) {
            sink = sink instanceof String ? new int[1][2] : Listed.class;
        }
        return null;
    }

    public static void main(String[] args) {
        varied(0);
        Harness.warmUp(() -> outer(sink == null ? 1 : 2, 2, 3, 4, 5, 6, 7, System.nanoTime()));
        Harness.startPaused("worker", () -> outer(0x1234, 2, 3, 4, 5, 6, 7, 0x1122334455667788L));
        Harness.ready();
    }
}
