import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.CountDownLatch;

/**
 * usage: Redefined CLASS_FILE... A thread sleeps in each version of RedefinedSubject, and another
 * goes on in a method whose compiled code the first redefinition has spoilt.
 */
public class Redefined {
    static volatile int number = 1234;
    static volatile String word = "word";
    static volatile CountDownLatch gate = new CountDownLatch(0);

    static native int redefine(Class<?> subject, byte[] classFile);

    static int call(int n) {
        return RedefinedSubject.outer(n, word) + n;
    }

    static int goOn(int deadNumber, String deadText, int kept) throws InterruptedException {
        long deadLocal = deadNumber * 3L;
        Harness.keep(deadLocal, deadText);
        gate.await();
        int version = RedefinedSubject.version();
        Harness.pause();
        return kept + version;
    }

    static void runGoOn() {
        try {
            goOn(number + 1, word, number);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("redefine");
        RedefinedSubject.count = 77;
        Harness.warmUp(() -> call(number), Redefined::runGoOn);
        gate = new CountDownLatch(1);
        Harness.arm();
        Thread resumed = Harness.start("resumed", Redefined::runGoOn);
        Harness.awaitState(resumed, Thread.State.WAITING);
        for (int i = 0; i < args.length; i++) {
            // OpenJ9's least optimized code goes on calling the version that it was compiled with.
            Runnable direct = () -> RedefinedSubject.outer(number, word);
            Harness.startPaused("v" + i, i == 0 ? () -> call(number) : direct);
            Harness.reportTraces(); // Java forgets the lines of a method that was replaced
            System.gc();
            byte[] classFile = Files.readAllBytes(Paths.get(args[i]));
            Harness.report("error" + i, redefine(RedefinedSubject.class, classFile));
        }
        gate.countDown();
        Harness.awaitPaused(resumed);
        Harness.reportTraces();
        Harness.ready();
    }
}
