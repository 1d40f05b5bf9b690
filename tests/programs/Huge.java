import java.util.Arrays;

/** Holds more than `print` shows. */
public class Huge {
    static String longest = letters(1 << 20);
    static String tooLong = letters((1 << 20) + 1);
    static int[] numbers = new int[300_000];

    static String letters(int count) {
        char[] letters = new char[count];
        Arrays.fill(letters, 'x');
        return new String(letters);
    }

    public static void main(String[] args) {
        Harness.startPaused(letters(5000), Harness::pause);
        Harness.ready();
    }
}
