import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.WeakReference;
import java.util.concurrent.Semaphore;
import java.util.function.IntUnaryOperator;
import java.util.zip.CRC32;

/**
 * Takes one thread through each kind of generated code, once, to be single-stepped. The test keeps
 * methods named slow* in the interpreter, and keeps those named call* from being inlined.
 */
public final class Tour {
    interface Shape {
        int callSides();
    }

    abstract static class Base implements Shape {
        abstract int callCorners();

        @Override
        public int callSides() {
            return callCorners();
        }
    }

    static final class Triangle extends Base {
        @Override
        int callCorners() {
            return 3;
        }
    }

    static final class Square extends Base {
        @Override
        int callCorners() {
            return 4;
        }
    }

    static final class Circle extends Base {
        @Override
        int callCorners() {
            return slowSum(1, 2, 3, 4, 5, 6, 7, 8.0, 9);
        }
    }

    static final class Quiet extends RuntimeException {
        Quiet() {
            super(null, null, false, false);
        }
    }

    static final Base[] SHAPES = {new Triangle(), new Square(), new Circle()};
    static final Object LOCK = new Object();
    static final WeakReference<Object> WEAK = new WeakReference<>(LOCK);
    static final byte[] BYTES = new byte[48];
    static final IntUnaryOperator LAMBDA = n -> n + SHAPES.length;
    static final Semaphore START = new Semaphore(0);
    static MethodHandle handle;
    static Object[] shelf = new Object[8];
    static Object missing = LOCK;
    static volatile boolean surprise;
    static double total;

    static int callSum(int a, int b, int c, int d, int e, int f, int g, double h, long i) {
        return (int) (a + b + c + d + e + f + g + h + i);
    }

    static int slowSum(int a, int b, int c, int d, int e, int f, int g, double h, long i) {
        return callSum(a, b, c, d, e, f, g, h, i);
    }

    static int callTwice(int n) {
        return 2 * n;
    }

    static void callThrow(int depth) {
        if (depth == 0) {
            throw new Quiet();
        }
        synchronized (LOCK) {
            slowThrow(depth - 1);
        }
    }

    static synchronized void slowThrow(int depth) {
        callRethrow(depth);
    }

    static void callRethrow(int depth) {
        callThrow(depth);
    }

    static void callCatch() {
        try {
            callThrow(1);
        } catch (Quiet e) {
            total++;
        }
    }

    static void slowCatch() {
        try {
            callRethrow(0);
        } catch (Quiet e) {
            total++;
        }
    }

    static void callDispatch() {
        for (Base base : SHAPES) {
            total += base.callCorners() + ((Shape) base).callSides();
        }
    }

    static void callIntrinsics(int n) {
        CRC32 crc = new CRC32();
        crc.update(BYTES, 0, BYTES.length);
        System.arraycopy(shelf, 0, shelf, 1, n % 7);
        System.arraycopy(BYTES, 0, BYTES, 1, 32 + n % 7);
        shelf[n & 7] = WEAK.get();
        total += Math.sin(n % 3) + Math.pow(n, 1.5) + n % 2.5 + System.nanoTime() + crc.getValue();
    }

    static void slowIntrinsics(int n) {
        new CRC32().update(n);
        shelf[0] = WEAK.get();
        total += Math.sin(n % 3) + Math.sqrt(n) + n % 2.5 + Thread.currentThread().hashCode();
    }

    static void callRuntime(int n) {
        shelf[1] = new int[n % 2 + 1][2][2];
        total += new Object().hashCode() + (Thread.holdsLock(LOCK) ? 1 : 0);
        total += java.lang.reflect.Array.getByte(BYTES, 1);
    }

    static int callSwitch(int n) throws Throwable {
        switch (n & 7) {
            case 0: return LAMBDA.applyAsInt(n);
            case 1: return 11;
            case 2: return 13 * n;
            case 3: return callTwice(n);
            case 4: return n / 3;
            default: return (int) handle.invokeExact(n);
        }
    }

    /** A branch that was never taken, and a null that was never seen, both deoptimize. */
    static void callSurprise() {
        if (surprise) {
            total += SHAPES.length;
        }
    }

    static void callNull() {
        try {
            total += ((Object[]) missing).length;
        } catch (NullPointerException e) {
            total++;
        }
    }

    static void slowRound(int n) throws Throwable {
        callDispatch();
        callCatch();
        slowCatch();
        callIntrinsics(n);
        slowIntrinsics(n);
        callRuntime(n);
        total += callSwitch(n) + callSwitch(n + 5);
        callSurprise();
        callNull();
    }

    static void slowWork() {
        try {
            missing = null;
            callNull();
            missing = shelf;
            for (int i = 0; i < Harness.WARM_UP; i++) {
                slowRound(i);
            }
            Harness.arm();
            START.acquire();
            surprise = true;
            missing = null;
            slowRound(0);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    public static void main(String[] args) throws Exception {
        handle = MethodHandles.lookup().findStatic(
                Tour.class, "callTwice", MethodType.methodType(int.class, int.class));
        Thread tourist = Harness.start("tourist", Tour::slowWork);
        while (!START.hasQueuedThreads()) {
            Thread.sleep(5);
        }
        Harness.awaitState(tourist, Thread.State.WAITING);
        Harness.ready();
        START.release();
        tourist.join();
        Harness.report("finished", surprise);
        Harness.ready();
    }
}
