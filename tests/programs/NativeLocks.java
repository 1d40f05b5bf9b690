/** Threads inside synchronized native methods, and one that is blocked on its way in. */
public class NativeLocks {
    static class Decoy {}

    synchronized native void onInstance(Object decoy, Runnable body);

    static synchronized native void onClass(Object decoy, Runnable body);

    public static void main(String[] args) {
        System.loadLibrary("native_locks");
        NativeLocks shared = new NativeLocks();
        Runnable instance = () -> shared.onInstance(new Decoy(), Harness::pause);
        Runnable ofClass = () -> onClass(new Decoy(), Harness::pause);
        Harness.warmUp(instance, ofClass);
        Harness.startPaused("instance", instance);
        Harness.startPaused("class", ofClass);
        Harness.awaitState(Harness.start("blocked", instance), Thread.State.BLOCKED);
        Harness.ready();
    }
}
