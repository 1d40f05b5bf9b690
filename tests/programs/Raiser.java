/** usage: Raiser SIGNAL own|jvm|default... Raises it once for each, with that handler in place. */
public class Raiser {
    static native void raise(int signal, char handler);

    static void fatally(int signal, String handler) {
        raise(signal, handler.charAt(0));
    }

    public static void main(String[] args) {
        System.loadLibrary("raiser");
        int signal = Integer.parseInt(args[0]);
        for (int i = 1; i < args.length; i++) {
            if (args[i].equals("own")) {
                raise(signal, 'o');
            } else {
                fatally(signal, args[i]);
            }
        }
    }
}
