import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;

/** Keeps 20 MB through three collections, and says what the JVM has counted. */
public final class Counted {
    public static void main(String[] args) throws Exception {
        byte[][] kept = new byte[320][64 << 10];
        Harness.keep((Object) kept);
        Thread.sleep(1200);
        long collections = 0;
        for (int i = 0; i < 3; i++) {
            System.gc();
        }
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            collections += collector.getCollectionCount();
        }
        Harness.report("collections", collections);
        Harness.report("uptime", ManagementFactory.getRuntimeMXBean().getUptime());
        Harness.ready();
    }
}
