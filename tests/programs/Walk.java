import java.util.Arrays;

/** A program to step through. Tests find its lines by the marks at their ends. */
public class Walk {
    static int total;
    String label = "first";

    static native int descend(int depth);

    static native int registered(int number);

    static int callBack(int depth) {
        int doubled = depth * 2; // callback
        if (depth == 13) // unlucky
            throw new IllegalStateException("thirteen"); // throw
        return doubled + 1; // callback returns
    }

    static int square(int n) {
        return n * n; // square
    }

    static int cross(int start, String word) {
        int a = start + word.length(); // cross
        int b = descend(a); // descend
        int c = square(b); // call square
        int d = registered(c); // call registered
        return d; // cross returns
    }

    static int recover() {
        try {
            return descend(12); // risk
        } catch (IllegalStateException e) { // catch
            return -1; // recovered
        }
    }

    static class Late {
        static int twice(int n) {
            return 2 * n; // late
        }
    }

    static int hot(int rounds) {
        int sum = 0; // hot
        for (int i = 0; i < rounds; i++) // loop
            sum += square(i % 10); // add
        return sum; // hot returns
    }

    static void walk() {
        int crossed = cross(1, "abc"); // walk
        int recovered = recover(); // call recover
        Arrays.asList(5, 6).forEach(each -> { // each
            total += each; // lambda
        }); // lambda returns
        Walk walk = new Walk(); // new
        walk.label = "second"; // relabel
        int late = Late.twice(total); // call late
        System.out.println("result " + crossed + " " + recovered + " " + late); // print
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("walk");
        int sum = 0;
        for (int i = 0; i < 300; i++)
            sum += hot(100);
        for (int i = Integer.parseInt(args[0]); i > 0; i--) { // warm
            if (args.length == 1) {
                walk(); // call walk
            } else {
                Runnable task = () -> { nap(); walk(); };
                ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class)
                        .invoke(null, task)).join();
            }
        }
        System.out.println("sum " + sum + " " + System.getenv("JAVA_TOOL_OPTIONS"));
    }

    static void nap() {
        java.util.concurrent.locks.LockSupport.parkNanos(20_000_000); // nap
    } // awake
}
