/** usage: Crashing. Crashes in C at once. */
public class Crashing {
    public static void main(String[] args) {
        System.loadLibrary("crasher");
        Crasher.writeTo(0x1234);
    }
}
