/** A compiled loop that is mostly stopped at its safepoint poll, with its values in registers. */
public class Polled {
    static volatile boolean stop;

    static double spin(double sum, float step, long count) {
        while (!stop) {
            sum += step;
            count++;
        }
        return sum + step + count;
    }

    public static void main(String[] args) {
        Harness.start("spin", () -> spin(0.5, 2, 0));
        Harness.start("collector", () -> {
            while (!stop) {
                System.gc();
            }
        });
        Harness.ready();
    }
}
