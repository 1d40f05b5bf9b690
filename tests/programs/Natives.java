import java.util.ArrayList;
import java.util.List;

/** Holds C values of each kind in natives.c, or misuses JNI there. */
public class Natives {
    static int total = 3;
    long count = 41;
    final List<String> names = new ArrayList<>();

    native void hold(String label, int[] numbers);

    static native void inner();

    static native void leak(int count);

    static native void misuse(int kind);

    int twice(int value) {
        return 2 * value;
    }

    /** The frames of hold() are not the innermost native method's. */
    static void callBack() {
        inner();
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("natives");
        Harness.start("holder", () -> new Natives().hold("a \"label\"", new int[] {4, 5, 6}));
        leak(0);
        String line = Harness.ready();
        if (line.startsWith("misuse ")) {
            misuse(Integer.parseInt(line.substring(7)));
        }
        leak(1000);
        Harness.ready();
    }
}
