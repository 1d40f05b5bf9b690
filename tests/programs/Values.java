import java.util.Random;

/** usage: Values SEED THREADS. Each thread sleeps under three frames that hold the same values. */
public class Values {
    static void probe(boolean z, byte b, char c, short s, int i, long j, float f, double d,
            String text, Object box, Enum<?> constant, Object array, Object object, Object nothing) {
        Harness.pause();
        Harness.keep(z, b, c, s, i, j, f, d, text, box, constant, array, object, nothing);
    }

    static void relay(boolean z, byte b, char c, short s, int i, long j, float f, double d,
            String text, Object box, Enum<?> constant, Object array, Object object, Object nothing) {
        probe(z, b, c, s, i, j, f, d, text, box, constant, array, object, nothing);
        Harness.keep(z, b, c, s, i, j, f, d, text, box, constant, array, object, nothing);
    }

    public static void main(String[] args) {
        Random random = new Random(Long.parseLong(args[0]));
        Harness.warmUp(new RandomCall(random, 0));
        for (int n = 0; n < Integer.parseInt(args[1]); n++) {
            RandomCall call = new RandomCall(random, n);
            Harness.startPaused("worker-" + n, call);
            call.report("worker-" + n);
            litter(64);
        }
        Harness.reportTraces();
        while (true) {
            Harness.ready();
            litter(40_000);
            System.gc();
        }
    }

    /** Garbage among the values gives a collector a reason to move them. */
    private static void litter(int kilobytes) {
        for (int n = 0; n < kilobytes; n++) {
            Harness.keep(new byte[1024]);
        }
    }
}
