/** Each thread sleeps in the method of its name, whose variable table the test has spoilt. */
public class Misnamed {
    static void counted(long n, double d, Object s) {
        Harness.pause();
    }

    static void countedAlike(long n, Object s, Object t) {
        Harness.pause();
        Harness.keep(n, s, t);
    }

    void withoutThis(Object first, Object second) {
        Harness.pause();
        Harness.keep(this, first, second);
    }

    static void withThis(Object first, Object second, Object third) {
        Harness.pause();
        Harness.keep(first, second, third);
    }

    static void swapped(String text, Integer number) {
        int local = number + 1;
        Harness.pause();
        Harness.keep(text, number, local);
    }

    static void retyped(int number, boolean flag, Object text) {
        Harness.pause();
        Harness.keep(number, flag, text);
    }

    static void rivals(int number, int other) {
        Harness.pause();
        Harness.keep(number, other);
    }

    static void late(int number) {
        Harness.keep();
        Harness.pause();
        Harness.keep(number);
    }

    static void ended(int number) {
        Harness.keep();
        number += 90;
        Harness.pause();
        Harness.keep(number);
    }

    static void early(int seed) {
        {
            int old = seed + 1;
            Harness.keep(old);
        }
        Harness.pause();
        int next = seed + 2;
        Harness.keep(next);
    }

    static void overlong(int seed) {
        {
            int old = seed + 1;
            Harness.keep(old);
        }
        int next = seed + 2;
        Harness.pause();
        Harness.keep(seed, next);
    }

    static void miscounted(int seed) {
        long wide = seed + 1;
        int first = seed + 2;
        int second = seed + 3;
        Harness.pause();
        Harness.keep(seed, wide, first, second);
    }

    static void mistyped(int seed) {
        int number = seed + 1;
        Harness.pause();
        Harness.keep(seed, number);
    }

    static void hiding(int x) {
        int inner = x + 1;
        Harness.pause();
        Harness.keep(x, inner);
    }

    public static void main(String[] args) {
        java.util.Map<String, Runnable> bodies = new java.util.HashMap<>();
        bodies.put("counted", () -> counted(1, 3.5, "hello"));
        bodies.put("countedAlike", () -> countedAlike(1, "s", "t"));
        bodies.put("withoutThis", () -> new Misnamed().withoutThis("first", "second"));
        bodies.put("withThis", () -> withThis("first", "second", "third"));
        bodies.put("swapped", () -> swapped("text", 7));
        bodies.put("retyped", () -> retyped(7, true, "text"));
        bodies.put("rivals", () -> rivals(7, 8));
        bodies.put("late", () -> late(7));
        bodies.put("ended", () -> ended(7));
        bodies.put("early", () -> early(7));
        bodies.put("overlong", () -> overlong(7));
        bodies.put("miscounted", () -> miscounted(7));
        bodies.put("mistyped", () -> mistyped(7));
        bodies.put("hiding", () -> hiding(7));
        Harness.warmUp(bodies.values().toArray(new Runnable[0]));
        bodies.forEach(Harness::startPaused);
        Harness.ready();
    }
}
