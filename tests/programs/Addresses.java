/** Reports where things are, as native code inside the JVM sees them. */
public class Addresses {
    static class Marker {
        long first = 1;
        long second = 2;
    }

    static Marker marker = new Marker();
    static String text = "some text";
    static int[] numbers = new int[1000];

    static native long ofObject(Object object);

    static native long ofMethod(String name, String descriptor);

    static native long wordAt(long address);

    static native long ofFunction();

    /** Calls inside() with the address of one of its own variables. */
    static native void withVariable();

    static void inside(long variable) {
        report("variable", variable);
        Harness.pause();
    }

    static long work(long number) {
        Harness.pause();
        return number;
    }

    static void report(String name, long address) {
        Harness.report(name, "0x" + Long.toHexString(address));
    }

    public static void main(String[] args) {
        System.loadLibrary("addresses");
        Harness.warmUp(() -> work(1));
        Harness.startPaused("worker", () -> work(2));
        Harness.startPaused("native", Addresses::withVariable);
        System.gc(); // so that nothing moves from here on
        report("marker", ofObject(marker));
        report("text", ofObject(text));
        report("numbers", ofObject(numbers));
        report("second word", wordAt(ofObject(marker) + 8));
        report("method", ofMethod("work", "(J)J"));
        report("function", ofFunction());
        Harness.ready();
    }
}
