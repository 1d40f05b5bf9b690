import java.util.concurrent.locks.LockSupport;

/**
 * One thread rests with a known object last in its buffer. Another rests in a class's initializer,
 * while the call that needs the class has the only reference to its argument.
 */
public class Newest {
    static class Last {}

    static class Argument {}

    static class Uninitialized {
        static {
            Harness.pause();
        }

        static void take(Object argument) {}
    }

    static volatile Last last;

    public static void main(String[] args) {
        Harness.startPaused("caller", () -> Uninitialized.take(new Argument()));
        Thread maker = Harness.start("maker", () -> {
            LockSupport.parkNanos(1); // whatever its first use allocates comes earlier
            last = new Last();
            while (true) {
                LockSupport.park();
            }
        });
        Harness.awaitState(maker, Thread.State.WAITING);
        Harness.ready();
    }
}
