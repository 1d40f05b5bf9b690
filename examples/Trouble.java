import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.util.concurrent.Phaser;
import sun.misc.Unsafe;

/** A JVM that deadlocks, or with the argument "crash" dies. ./dev demo runs it. */
public class Trouble {
    static class Account {}

    private static final Phaser bothHoldOne = new Phaser(2);

    static void transfer(Account from, Account to) {
        synchronized (from) {
            bothHoldOne.arriveAndAwaitAdvance();
            synchronized (to) {
                System.out.println("transferred");
            }
        }
    }

    static void deadlock() throws InterruptedException {
        Account checking = new Account();
        Account savings = new Account();
        new Thread(() -> transfer(checking, savings), "deposit").start();
        new Thread(() -> transfer(savings, checking), "withdrawal").start();
        while (ManagementFactory.getThreadMXBean().findDeadlockedThreads() == null) {
            Thread.sleep(10);
        }
        System.out.println("ready");
    }

    static void writeTo(long address) throws ReflectiveOperationException {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        ((Unsafe) field.get(null)).putInt(address, 42);
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("crash")) {
            writeTo(0x1234);
        } else {
            deadlock();
        }
    }
}
