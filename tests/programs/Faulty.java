/** Faults in C, in the thread "victim", under a call from C back into Java. */
public class Faulty {
    static native void callBack(int depth);

    static void called(int depth) {
        Crasher.writeTo(0x1234);
    }

    public static void main(String[] args) throws InterruptedException {
        System.loadLibrary("crasher");
        System.loadLibrary("faulty");
        Harness.startPaused("bystander", Harness::pause);
        Harness.reportTraces();
        Harness.ready();
        Harness.start("victim", () -> callBack(7)).join();
    }
}
