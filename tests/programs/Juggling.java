/**
 * usage: Juggling [allocate]. A thread moves known objects about, so that its running frame is
 * nearly always the only holder of some.
 */
public class Juggling {
    static final int BALLS = 64;

    static class Ball {}

    static volatile Object litter;

    static Object take(Object[] rack, int index) {
        Object ball = rack[index];
        rack[index] = null;
        return ball;
    }

    static Object pass(Object ball) {
        return ball;
    }

    /** More than there are registers for. The volatile store keeps the others from being merged. */
    static void juggle(Object[] rack, boolean allocate) {
        Object a = take(rack, 0), b = take(rack, 1), c = take(rack, 2), d = take(rack, 3);
        Object e = take(rack, 4), f = take(rack, 5), g = take(rack, 6), h = take(rack, 7);
        Object i = take(rack, 8), j = take(rack, 9), k = take(rack, 10), l = take(rack, 11);
        for (int n = 12; n < BALLS; n++) {
            Object next = pass(pass(pass(take(rack, n))));
            litter = allocate ? new Object[n] : null;
            rack[n] = a;
            a = b; b = c; c = d; d = e; e = f; f = g; g = h; h = i; i = j; j = k; k = l; l = next;
        }
        rack[0] = a; rack[1] = b; rack[2] = c; rack[3] = d; rack[4] = e; rack[5] = f;
        rack[6] = g; rack[7] = h; rack[8] = i; rack[9] = j; rack[10] = k; rack[11] = l;
    }

    public static void main(String[] args) {
        Object[] rack = new Object[BALLS];
        java.util.Arrays.setAll(rack, unused -> new Ball());
        Runnable round = () -> juggle(rack, args.length > 0);
        Harness.warmUp(round);
        Harness.start("juggler", () -> {
            while (true) {
                round.run();
            }
        });
        Harness.ready();
    }
}
