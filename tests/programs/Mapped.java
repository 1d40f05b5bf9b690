/** The test gives this class the lines and the source map that Kotlin gives kotlin/Inlining.kt. */
public class Mapped {
    static void work(int id) {
        Harness.pauseAtZero(id - 1); // in logged
        Harness.pauseAtZero(id - 2); // in nested
        Harness.pauseAtZero(id - 3); // in the lambda
        Harness.pauseAtZero(id - 4); // in map
    }

    public static void main(String[] args) {
        Harness.warmUp(() -> work(0));
        for (int id = 1; id <= 4; id++) {
            int chosen = id;
            Harness.startPaused("worker" + id, () -> work(chosen));
        }
        Harness.reportTraces();
        Harness.ready();
    }
}
