import java.lang.instrument.Instrumentation;
import java.lang.ref.PhantomReference;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.Random;

/**
 * usage: Graphs SEED, as its own agent. Builds a random graph under `top`, and reports each object
 * as "CLASS SIZE TARGET...", where each strong target is a line's number. Line 0 is `top`'s.
 */
public class Graphs {
    static final int OBJECTS = 600;
    static final int BALLAST = 3 << 20;

    static class Base {
        Object inherited;
    }

    static class Node extends Base {
        int id;
        Object left, right;
    }

    static Instrumentation instrumentation;
    static Object top, aside;
    static SoftReference<Object> softly;
    static WeakReference<Object> weakly;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    /** Mostly a near one, which makes long chains of dominators. */
    static int target(Random random, int from) {
        int step = random.nextInt(40) == 0 ? random.nextInt(OBJECTS) : random.nextInt(14) - 2;
        return Math.max(1, (from + step) % OBJECTS);
    }

    static Object make(Random random, Object earlier) {
        switch (earlier == null ? 0 : random.nextInt(16)) {
            case 0:
            case 1:
                return new Object[earlier == null ? 12 : random.nextInt(5)];
            case 2:
                return new long[random.nextInt(70)];
            case 3:
                return new WeakReference<>(earlier);
            case 4:
                return new SoftReference<>(earlier);
            case 5:
                return new PhantomReference<>(earlier, null);
            default:
                return new Node();
        }
    }

    static Object[] build(Random random) {
        Object[] all = new Object[OBJECTS];
        for (int i = 0; i < OBJECTS; i++) {
            all[i] = make(random, i == 0 ? null : all[random.nextInt(i)]);
        }
        StringBuilder lines = new StringBuilder();
        for (int i = 0; i < OBJECTS; i++) {
            lines.append(all[i].getClass().getName() + " " + instrumentation.getObjectSize(all[i]));
            Object[] slots = all[i] instanceof Object[] ? (Object[]) all[i] : new Object[all[i] instanceof Node ? 3 : 0];
            for (int slot = 0; slot < slots.length; slot++) {
                if (i == 0 || random.nextInt(4) > 0) {
                    int target = i == 0 ? 1 + random.nextInt(OBJECTS - 1) : target(random, i);
                    slots[slot] = all[target];
                    lines.append(" " + target);
                }
            }
            if (all[i] instanceof Node) {
                Node node = (Node) all[i];
                node.id = i;
                node.inherited = slots[0];
                node.left = slots[1];
                node.right = slots[2];
            }
            lines.append('\n');
        }
        Harness.report("objects", lines);
        return all;
    }

    static void hold(Object[] handed) {
        Object held = handed[0];
        handed[0] = null;
        Harness.pause();
        Harness.keep(held);
    }

    public static void main(String[] args) throws Exception {
        Object[] handed = new Object[1];
        Harness.start("builder", () -> {
            Object[] all = build(new Random(Long.parseLong(args[0])));
            top = all[0];
            // These two are held from outside too. They lead nowhere, so most stays under `top`.
            int first = 1, second = OBJECTS - 1;
            while (!(all[first] instanceof long[])) first++;
            while (!(all[second] instanceof long[])) second--;
            aside = all[first];
            handed[0] = all[second];
            Harness.report("roots", "0 " + first + " " + second);
        }).join();
        Harness.startPaused("holder", () -> hold(handed));
        System.gc();
        Harness.start("referrer", () -> softly = new SoftReference<>(new Object[] {new byte[BALLAST]})).join();
        Harness.start("referrer", () -> weakly = new WeakReference<>(new byte[BALLAST])).join();
        Harness.ready();
    }
}
