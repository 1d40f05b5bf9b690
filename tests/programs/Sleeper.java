public class Sleeper {
    static int work(int n) {
        Harness.pause();                 // returns during the warm-up, sleeps once armed
        return n;
    }

    public static void main(String[] args) {
        Harness.warmUp(() -> work(1));
        Harness.startPaused("worker", () -> work(42));
        Harness.report("n", 42);
        Harness.ready();                 // returns the line that the test sends next
    }
}
