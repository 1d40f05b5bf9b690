/** usage: Unlocked NUMBER. Sleeps with a lock whose object, which has the number, C2 removes. */
public class Unlocked {
    int secret;

    static int hold(int number) {
        Unlocked lock = new Unlocked();
        lock.secret = number;
        synchronized (lock) {
            Harness.pause();
        }
        return lock.secret;
    }

    public static void main(String[] args) {
        Runnable body = () -> hold(Integer.parseInt(args[0]));
        Harness.warmUp(body);
        Harness.startPaused("holder", body);
        Harness.ready();
    }
}
