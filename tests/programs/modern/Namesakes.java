/** Two mounted virtual threads of one name. Each holds a number of its own. */
public class Namesakes {
    static int hold(int number) {
        Harness.pause();
        return number;
    }

    /** A class initializer pins its thread to the carrier in every release. */
    static class First {
        static int held = hold(1);
    }

    static class Second {
        static int held = hold(2);
    }

    public static void main(String[] args) {
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "2");
        Harness.arm();
        Harness.awaitPaused(Thread.ofVirtual().name("twin").start(First::new));
        Harness.awaitPaused(Thread.ofVirtual().name("twin").start(Second::new));
        Harness.ready();
    }
}
