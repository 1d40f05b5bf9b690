/** A JVM that only a privileged debugger may attach to. */
public class Undumpable {
    static native void forbidDebuggers();

    public static void main(String[] args) {
        System.loadLibrary("undumpable");
        forbidDebuggers();
        Harness.ready();
    }
}
