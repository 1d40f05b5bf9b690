import java.util.Random;

/** One call of Values.relay, from a frame that is always interpreted. */
final class RandomCall implements Runnable {
    enum Suit {
        CLUBS,
        HEARTS { // has a class of its own
            @Override
            public String toString() {
                return "not its name";
            }
        }
    }

    static final class Tagged {
        final long tag;

        Tagged(long tag) {
            this.tag = tag;
        }
    }

    // The first threads take these, in order. The others take random bits.
    private static final long[] WHOLE_EDGES = {0, -1, Long.MIN_VALUE, Long.MAX_VALUE,
        Integer.MIN_VALUE, Integer.MAX_VALUE, Short.MIN_VALUE, Byte.MIN_VALUE, '\'', '\\', 0xd800};
    private static final double[] REAL_EDGES = {0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY,
        Double.NEGATIVE_INFINITY, Double.MIN_VALUE, Double.MAX_VALUE, Float.MIN_VALUE,
        Float.MAX_VALUE, 1e7, 9999999, 1e-3, 9.999e-4, 2e23};
    private static final String[] TEXT_EDGES = {"", "caf\u00e9 \u00ff", "\u4e16\u754c",
        "\ud83d\ude00", "half \ud83d of a pair", "\"quoted\" \\u0041", "nul\0tab\tline\n\033[31m"};
    private static final int[] ALPHABET_SIZES = {0x80, 0x100, 0x10000};

    private final long whole;
    private final float f;
    private final double d;
    private final String text;
    private final Object box;
    private final Suit constant;
    private final Object array;
    private final Tagged object;

    RandomCall(Random random, int n) {
        whole = n < WHOLE_EDGES.length ? WHOLE_EDGES[n] : random.nextLong();
        boolean edge = n < REAL_EDGES.length;
        f = edge ? (float) REAL_EDGES[n] : Float.intBitsToFloat(random.nextInt());
        d = edge ? REAL_EDGES[n] : Double.longBitsToDouble(random.nextLong());
        text = n < TEXT_EDGES.length ? new String(TEXT_EDGES[n].toCharArray()) : text(random, n);
        long bits = random.nextLong();
        Object[] boxes = {bits < 0, (byte) bits, (char) bits, (short) bits, (int) bits, bits, f, d};
        box = boxes[n % boxes.length];
        constant = Suit.values()[n % 2];
        Object[] arrays = {new int[n], new String[n], new double[n][1]};
        array = arrays[n % arrays.length];
        object = new Tagged(random.nextLong());
    }

    private static String text(Random random, int n) {
        char[] chars = new char[1 + random.nextInt(30)];
        for (int k = 0; k < chars.length; k++) {
            chars[k] = (char) random.nextInt(ALPHABET_SIZES[n % ALPHABET_SIZES.length]);
        }
        return new String(chars);
    }

    static void enter(boolean z, byte b, char c, short s, int i, long j, float f, double d,
            String text, Object box, Enum<?> constant, Object array, Object object, Object nothing) {
        Values.relay(z, b, c, s, i, j, f, d, text, box, constant, array, object, nothing);
        Harness.keep(z, b, c, s, i, j, f, d, text, box, constant, array, object, nothing);
    }

    @Override
    public void run() {
        enter(whole < 0, (byte) whole, (char) whole, (short) whole, (int) whole, whole, f, d, text,
                box, constant, array, object, null);
    }

    void report(String thread) {
        Object[] arguments = {whole < 0, (byte) whole, (char) whole, (short) whole, (int) whole,
            whole, f, d, text, box, constant, array, object, null};
        for (int k = 0; k < arguments.length; k++) {
            Harness.report(thread + ".arg" + k, describe(arguments[k]));
        }
        Harness.report(thread + ".tag", object.tag);
    }

    /** "KIND:TEXT", which tests/test_values.py compares with what jvmscope shows. */
    private static String describe(Object value) {
        if (value == null || value instanceof Boolean) {
            return "plain:" + value;
        }
        if (value instanceof Enum) {
            return "plain:" + ((Enum<?>) value).name();
        }
        if (value instanceof Number || value instanceof Character || value instanceof String) {
            return value.getClass().getSimpleName() + ":" + value;
        }
        return "object:" + value.getClass().getName();
    }
}
