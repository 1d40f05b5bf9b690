/** Starts the threads of a library that support/c_generator.py wrote. */
public class Generated {
    static native void start();

    public static void main(String[] args) {
        System.load(args[0]);
        start();
        Harness.ready();
    }
}
