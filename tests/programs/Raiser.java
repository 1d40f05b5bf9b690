/** usage: Raiser own|jvm|default... Raises SIGILL once for each, with that handler in place. */
public class Raiser {
    static native void raise(char handler);

    static void fatally(String handler) {
        raise(handler.charAt(0));
    }

    public static void main(String[] args) {
        System.loadLibrary("raiser");
        for (String handler : args) {
            if (handler.equals("own")) {
                raise('o');
            } else {
                fatally(handler);
            }
        }
    }
}
