/** A thread name and a string that would drive a terminal if they were printed as they are. */
public class Hostile {
    static final String TEXT = "a\033[2Jb\007c\rd\ne\u009bf\u00e9\ud83d\ude00";

    static int hold(String text) {
        Harness.pause();
        return text.length();
    }

    public static void main(String[] args) {
        Harness.startPaused(TEXT, () -> hold(TEXT));
        Harness.report("text", TEXT);
        Harness.ready();
    }
}
