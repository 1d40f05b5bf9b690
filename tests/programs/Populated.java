import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.Instrumentation;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntSupplier;

/**
 * A heap of known objects: old and young, humongous, hashed, and in buffers still in use. It is its
 * own agent, so as to report their sizes. With "unload", it leaves dead objects of unloaded classes.
 */
public class Populated {
    static final int NODES = 20_000;

    static class Empty {}

    static class Node {
        long id;
        Node next;
    }

    static class Odd {
        int only;
    }

    static class Base {
        boolean flag = true;
        byte small = -7;
        char letter = '\u20ac';
        Object text = "base \u20ac";
    }

    static class Wide extends Base {
        short middling = -12345;
        int number = -123456789;
        long large = 0x123456789abcdefL;
        float single = 1.5f;
        double twice = -2.25;
        Object nothing;
    }

    /** Each is held by one root, and by nothing else. */
    static class InFrame {}

    static class AsOperand {}

    static class Locked {}

    static class JniGlobal {}

    static class JniLocal {}

    public static class Doomed {
        long[] a, b, c;
    }

    static long staticLong = Long.MIN_VALUE + 1;
    static double staticDouble = 0.5;
    static char staticChar = 'x';
    static Wide wide = new Wide();
    static IntSupplier lambda;
    static Object[] primitives = {
        new boolean[] {true, false}, new byte[] {-1, 2, 3}, new char[] {'a', '\u20ac'},
        new short[] {-2, 300}, new int[] {-3, 70000}, new long[] {-4, 1L << 40},
        new float[] {1.5f}, new double[] {-2.5}, new int[0],
    };
    static long[] longArray = new long[600_001];
    static Empty[] humongous = new Empty[700_003];
    static Node head;
    static final List<Object> KEPT = new ArrayList<>();
    static Instrumentation instrumentation;

    public static void premain(String arguments, Instrumentation given) {
        instrumentation = given;
    }

    /** Makes global and local references to new objects, and then calls back. */
    static native void holdNatively(Class<?> global, Class<?> local, int locals, Runnable body);

    static native void holdAttached(Class<?> local);

    static void populate(int count) {
        for (int i = 0; i < count; i++) {
            Node node = new Node();
            node.id = head == null ? 0 : head.id + 1;
            node.next = head;
            head = node;
            Object[] hashed = {new Odd(), new Empty(), new Odd[i % 7], new Base[i % 5][]};
            for (Object object : hashed) {
                KEPT.add(object);
                if (i % 3 == 0) {
                    object.hashCode();
                }
            }
            KEPT.add(node);
        }
    }

    static int paused() {
        Harness.pause();
        return 0;
    }

    static void use(Object first, int second, Object third) {
        Harness.keep(first, third);
    }

    /** A compiler may take apart an object that it sees no other use of. */
    static <T> T escaped(T object) {
        Harness.keep(object);
        Harness.keep();
        return object;
    }

    static void hold() {
        InFrame local = escaped(new InFrame());
        synchronized (escaped(new Locked())) {
            use(escaped(new AsOperand()), paused(), local);
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(String name) throws IOException {
            try (InputStream in = getResourceAsStream(name + ".class")) {
                byte[] bytes = new byte[in.available()];
                new DataInputStream(in).readFully(bytes);
                return defineClass(name, bytes, 0, bytes.length);
            }
        }
    }

    /** Few enough among the living that no collector finds it worth moving their neighbours. */
    static WeakReference<Object> leaveDoomed() throws Exception {
        Loader loader = new Loader();
        Class<?> doomed = loader.define("Populated$Doomed");
        Object[] mixed = new Object[NODES];
        for (int i = 0; i < NODES; i++) {
            mixed[i] = i % 200 == 0 ? doomed.getConstructor().newInstance() : new long[12];
        }
        System.gc();
        System.gc();
        for (int i = 0; i < NODES; i += 200) {
            mixed[i] = null;
        }
        KEPT.add(mixed);
        return new WeakReference<>(loader);
    }

    static void unload() throws Exception {
        for (WeakReference<Object> loader = leaveDoomed(); loader.get() != null; ) {
            System.gc();
        }
        System.gc();
        for (int i = 0; i < 20; i++) { // these take the places of the class that has gone
            KEPT.add(new Loader().define("Populated$Base"));
        }
    }

    static void reportObjects() {
        Map<String, long[]> totals = new TreeMap<>();
        for (Object object : KEPT) {
            String name = object.getClass().getName();
            if (name.contains("Populated$")) {
                long[] total = totals.computeIfAbsent(name, unused -> new long[2]);
                total[0]++;
                total[1] += instrumentation.getObjectSize(object);
            }
        }
        totals.forEach((name, total) -> Harness.report(name, total[0] + " " + total[1]));
    }

    /** Reporting allocates, and on OpenJ9 a collection makes the hashed objects that it moves grow. */
    static void reportObjectsBetweenCollections() {
        WeakReference<Object> canary;
        do {
            canary = new WeakReference<>(new Object());
            reportObjects();
        } while (canary.get() == null);
    }

    /** What jcmd would print, without the thread that serves it. */
    static void reportOpenJ9sHistogram() throws ReflectiveOperationException {
        Class<?> tools = Class.forName("openj9.internal.tools.attach.target.DiagnosticUtils");
        Method statistics = tools.getDeclaredMethod("getHeapClassStatisticsImpl");
        statistics.setAccessible(true);
        Harness.report("histogram", statistics.invoke(null));
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("populated");
        Runnable natively = () -> holdNatively(JniGlobal.class, JniLocal.class, 50, Harness::pause);
        Harness.warmUp(Populated::hold);
        Harness.keep();
        populate(NODES / 2);
        int captured = args.length + 41;
        lambda = () -> captured;
        Arrays.setAll(longArray, i -> i * 3L);
        humongous[humongous.length - 1] = new Empty();
        KEPT.addAll(Arrays.asList(wide, lambda, humongous, humongous[humongous.length - 1]));
        if (args.length > 0) {
            unload();
        }
        System.gc();
        Harness.startPaused("holder", Populated::hold);
        Harness.startPaused("native", natively);
        holdAttached(JniLocal.class);
        for (int i = 0; i < 4; i++) {
            Harness.startPaused("allocator-" + i, () -> {
                populate(NODES / 8);
                Harness.pause();
            });
        }
        for (String request = ""; ; request = Harness.ready()) {
            if (request.equals("histogram")) {
                reportOpenJ9sHistogram();
            }
            reportObjectsBetweenCollections();
        }
    }
}
