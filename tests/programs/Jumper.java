/** Dies, in the thread "victim", of a jump to the kind of place that its argument names. */
public class Jumper {
    static native void jump(String where);

    public static void main(String[] args) throws InterruptedException {
        System.loadLibrary("jumper");
        Harness.ready();
        Harness.start("victim", () -> jump(args[0])).join();
    }
}
