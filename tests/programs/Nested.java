/** usage: Nested DEPTH. Java and nested.c call each other, and C code has threads of its own. */
public class Nested {
    static native int descend(int depth);

    static native void sleepInSignalHandler();

    /** Starts a thread that the JVM never hears of, and one that attaches and calls back. */
    static native void startNativeThreads();

    static native int signalHandlersEntered();

    static volatile Thread attached;

    static int callBack(int depth, int callingLine) {
        Harness.pauseAtZero(depth);
        int below = depth == 0 ? 0 : descend(depth - 1);
        return below + depth + callingLine;
    }

    static void fromAttachedThread() {
        attached = Thread.currentThread();
        Harness.pause();
    }

    public static void main(String[] args) throws InterruptedException {
        System.loadLibrary("nested");
        Harness.warmUp(() -> descend(1));
        Harness.startPaused("nested", () -> descend(Integer.parseInt(args[0])));
        Harness.start("signalled", Nested::sleepInSignalHandler);
        startNativeThreads();
        while (attached == null || signalHandlersEntered() == 0) {
            Thread.sleep(1);
        }
        Harness.awaitPaused(attached);
        Harness.reportTraces();
        Harness.ready();
    }
}
