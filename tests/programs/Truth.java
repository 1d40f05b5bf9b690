import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * What generated programs (tests/support/generator.py) call to record their own values. A value is
 * recorded when it is assigned, so that recording keeps nothing alive. One thread runs at a time.
 */
public final class Truth {
    public interface Root {
        void run() throws Throwable;
    }

    public static final class Trouble extends RuntimeException {}

    public enum Colour { RED, GREEN, BLUE }

    private static final int WARM_UP_LAPS = 5000;
    private static final Trouble TROUBLE = new Trouble();
    private static final Map<Object, Integer> IDENTITIES = new IdentityHashMap<>();
    private static final List<String> EVENTS = new ArrayList<>();
    private static long random;
    private static int laps;
    private static boolean recording, lastLap, surprising;

    private Truth() {}

    /** Leaves each thread asleep at the end of a chain of calls, and reports what it did. */
    public static void run(long seed, int threads, Root... roots) {
        random = seed;
        Harness.arm();
        for (int i = 0; i < threads; i++) {
            Root root = roots[i % roots.length];
            laps = i < roots.length ? WARM_UP_LAPS : 1;
            surprising = i > threads * 2 / 3;
            recording = true;
            lastLap = false;
            Thread thread = Harness.startPaused("chain-" + i, () -> {
                try {
                    root.run();
                } catch (Throwable e) {
                    throw new AssertionError(e);
                }
            });
            Harness.report(thread.getName(), String.join("\n", EVENTS));
            EVENTS.clear();
        }
    }

    public static int laps() {
        return laps;
    }

    /** The last lap never ends. The ones before it compile the chain, and the loop itself. */
    public static void beginLap(int lap) {
        recording = lastLap = lap == laps - 1;
        // Compiling takes long on a loaded machine, and a silent JVM is taken for a hung one.
        if (lap % 100 == 99) {
            System.out.println("lap " + lap);
        }
    }

    public static void end() {
        if (lastLap) {
            Harness.pause();
        }
    }

    /** False throughout the warm-up, so that compiled code traps when it is true. */
    public static boolean surprise() {
        return lastLap && surprising;
    }

    public static void enter(String method) {
        if (recording) {
            EVENTS.add("enter " + method);
        }
    }

    /** Follows the recording of the parameters. */
    public static void entered() {
        if (recording) {
            EVENTS.add("entered");
        }
    }

    private static void record(int slot, char kind, Object text) {
        EVENTS.add(slot + " " + kind + text);
    }

    public static void set(int slot, boolean value) {
        if (recording) {
            record(slot, 'Z', value ? 1 : 0);
        }
    }

    public static void set(int slot, char value) {
        if (recording) {
            record(slot, 'C', (int) value);
        }
    }

    public static void set(int slot, long value) {
        if (recording) {
            record(slot, 'J', value);
        }
    }

    public static void set(int slot, float value) {
        if (recording) {
            record(slot, 'F', Float.toHexString(value));
        }
    }

    public static void set(int slot, double value) {
        if (recording) {
            record(slot, 'D', Double.toHexString(value));
        }
    }

    public static void set(int slot, Object value) {
        if (!recording) {
            return;
        }
        if (value instanceof Boolean) {
            set(slot, (boolean) value);
        } else if (value instanceof Character) {
            set(slot, (char) value);
        } else if (value instanceof Float) {
            set(slot, (float) value);
        } else if (value instanceof Double) {
            set(slot, (double) value);
        } else if (value instanceof Number) {
            set(slot, ((Number) value).longValue());
        } else if (value instanceof String) {
            record(slot, 'T', '"' + (String) value + '"');
        } else if (value == null || value instanceof Colour) {
            record(slot, 'T', value);
        } else {
            IDENTITIES.putIfAbsent(value, IDENTITIES.size());
            record(slot, 'L', value.getClass().getName() + '@' + IDENTITIES.get(value));
        }
    }

    /** Records an object by its fields, so that it does not escape and may be scalar-replaced. */
    public static void setPair(int slot, int first, long second) {
        if (recording) {
            record(slot, 'P', first + "," + second);
        }
    }

    public static void use(boolean value) {}

    public static void use(long value) {}

    public static void use(double value) {}

    public static void use(Object value) {}

    public static long anyLong() {
        random = random * 6364136223846793005L + 1442695040888963407L;
        return random ^ random >>> 32;
    }

    public static boolean flip() {
        return (anyLong() & 1) == 0;
    }

    public static int below(int limit) {
        return (int) ((anyLong() >>> 1) % limit);
    }

    public static float anyFloat() {
        return Float.intBitsToFloat((int) anyLong());
    }

    public static double anyDouble() {
        return Double.longBitsToDouble(anyLong());
    }

    public static String anyString() {
        return lastLap ? (flip() ? "é" : "Ж").concat(Integer.toString(below(1 << 20))) : "warm";
    }

    public static void fail() {
        throw TROUBLE;
    }

    public static void failSometimes() {
        if (below(3) == 0) {
            fail();
        }
    }
}
