/** Dies of a null check after saboteur.c has replaced the handler, or in a library that throws. */
public class Saboteur {
    int value = 1;

    static native void install(int kind);

    static native void fail();

    static int read(Saboteur maybe) {
        try {
            return maybe.value;
        } catch (NullPointerException e) {
            return 0;
        }
    }

    public static void main(String[] args) throws Exception {
        Harness.warmUp(() -> read(new Saboteur()));
        Harness.ready();
        if (args[0].startsWith("/")) {
            System.load(args[0]);
            fail();
        }
        System.loadLibrary("saboteur");
        install(Integer.parseInt(args[0]));
        read(null);
    }
}
