import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;

/** usage: Signals ROUNDS END. Makes the JVM raise its routine signals, then really faults. */
public class Signals {
    interface Sized {
        int size();
    }

    static class Box implements Sized {
        int content = 1;

        @Override
        public int size() {
            return content;
        }
    }

    static volatile boolean spinning = true;
    static volatile long spins;

    static int read(Box box) {
        return box.content;
    }

    static int call(Sized sized) {
        return sized.size();
    }

    static int divide(int divisor) {
        return 100 / divisor;
    }

    static int recurse(int depth) {
        return depth == 0 ? 0 : recurse(depth - 1) + 1;
    }

    static void spin() {
        while (spinning) {
            spins++;
        }
    }

    static int throwing(Runnable body) {
        try {
            body.run();
            return 0;
        } catch (NullPointerException | ArithmeticException | StackOverflowError e) {
            return 1;
        }
    }

    /** The collector stops a thread in compiled code by making its next poll fault. */
    static void collectWhileSpinning() throws InterruptedException {
        Thread spinner = Harness.start("spinner", Signals::spin);
        while (spins < 1_000_000) {
            Thread.sleep(1);
        }
        System.gc();
        System.gc();
        spinning = false;
        spinner.join();
    }

    static int writeToBrokenPipe() throws IOException {
        Pipe pipe = Pipe.open();
        pipe.source().close();
        try {
            pipe.sink().write(ByteBuffer.allocate(1));
            return 0;
        } catch (IOException e) {
            return 1;
        }
    }

    static void fault(long address) {
        Crasher.writeTo(address);
    }

    public static void main(String[] args) throws Throwable {
        System.loadLibrary("crasher");
        Harness.keep(Crasher.divide(8));
        Box box = new Box();
        Harness.warmUp(() -> read(box), () -> call(box), () -> divide(1), () -> recurse(2));
        int caught = 0;
        for (int i = Integer.parseInt(args[0]); i > 0; i--) {
            caught += throwing(() -> read(null)) + throwing(() -> call(null));
            caught += throwing(() -> divide(0));
        }
        caught += throwing(() -> recurse(-1)) + writeToBrokenPipe();
        collectWhileSpinning();
        System.out.print("caught " + caught + "\n"); // one write, which gdb cannot split
        if (args[1].equals("fault")) {
            fault(8);
        } else if (args[1].equals("unsafe")) {
            long valid = Crasher.allocate();
            Harness.warmUp(() -> Crasher.peek(valid), () -> Crasher.peek(valid));
            Crasher.peek(8);
        }
    }
}
