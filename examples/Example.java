/** Two threads asleep in the same call: one interpreted, one compiled. ./dev demo runs it. */
public class Example {
    private static volatile long napMillis;

    static void callee(int a, String b, Integer c, Object d) throws InterruptedException {
        if (napMillis > 0) {
            Thread.sleep(napMillis);
        }
    }

    static void caller() throws InterruptedException {
        callee(1, "123", 123, 1);
    }

    static void leaveAsleep(String name) throws InterruptedException {
        napMillis = Long.MAX_VALUE;
        Thread thread = new Thread(name) {
            @Override
            public void run() {
                try {
                    caller();
                } catch (InterruptedException e) {
                    interrupt();
                }
            }
        };
        thread.start();
        while (thread.getState() != Thread.State.TIMED_WAITING) {
            Thread.sleep(1);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        leaveAsleep("interpreted");
        // Some calls nap, or the compiler would leave that branch to the interpreter.
        for (int i = 0; i < 30_000; i++) {
            napMillis = i % 1000 == 0 ? 1 : 0;
            caller();
        }
        leaveAsleep("compiled");
        System.out.println("ready");
    }
}
