import java.util.Arrays;
import java.util.Random;

/** Floats and doubles that are hard to print, and how Java prints them. */
public class Decimals {
    static double[] doubles;
    static float[] floats;

    public static void main(String[] args) {
        Random random = new Random(Long.parseLong(args[0]));
        doubles = new double[Integer.parseInt(args[1])];
        floats = new float[doubles.length];
        int n = 0;
        for (int exponent = -1075; exponent <= 1024; exponent++) {
            n = addWithNeighbours(n, Math.scalb(1.0, exponent));
        }
        for (int exponent = -324; exponent <= 308; exponent++) {
            n = addWithNeighbours(n, Double.parseDouble("1e" + exponent));
            n = addWithNeighbours(n, Double.parseDouble("2e" + exponent));
        }
        for (int bits = 0; bits < 500; bits++, n++) {
            doubles[n] = -Double.longBitsToDouble(bits);
            floats[n] = -Float.intBitsToFloat(bits);
        }
        for (; n < doubles.length; n++) {
            String brief = random.nextInt(99999) + "e" + (random.nextInt(24) - 14);
            boolean anyBits = random.nextBoolean();
            doubles[n] = anyBits ? Double.longBitsToDouble(random.nextLong()) : Double.valueOf(brief);
            floats[n] = anyBits ? Float.intBitsToFloat(random.nextInt()) : Float.valueOf(brief);
        }
        Harness.report("doubles", Arrays.toString(doubles));
        Harness.report("floats", Arrays.toString(floats));
        Harness.ready();
    }

    static int addWithNeighbours(int n, double number) {
        float single = (float) number;
        double[] wide = {Math.nextDown(number), number, Math.nextUp(number)};
        float[] narrow = {Math.nextDown(single), single, Math.nextUp(single)};
        System.arraycopy(wide, 0, doubles, n, wide.length);
        System.arraycopy(narrow, 0, floats, n, narrow.length);
        return n + wide.length;
    }
}
