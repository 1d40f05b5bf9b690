public class OddlyNamed {
    static int work(int n) {
        Harness.pause();                 // returns during the warm-up, sleeps once armed
        return n;
    }

    public static void main(String[] args) {
        Harness.warmUp(() -> work(1));
        Harness.startPaused("clears\u001b[2J", () -> work(42));
        Harness.report("n", 42);
        Harness.ready();                 // returns the line that the test sends next
    }
}
