import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryUsage;

/**
 * Leaves an object in the serial collector's spare survivor space, as can happen just before an
 * OutOfMemoryError: a promotion fails, and the compaction that follows finds no room elsewhere. It
 * needs survivor spaces of a megabyte, and arrays of two megabytes to go to the old generation.
 */
public class Brimful {
    static class Piece {}

    static final GarbageCollectorMXBean YOUNG = ManagementFactory.getGarbageCollectorMXBeans().get(0);
    static final GarbageCollectorMXBean FULL = ManagementFactory.getGarbageCollectorMXBeans().get(1);
    static final Object[] PIECES = new Object[100];
    static Object ballast, garbage;

    static Piece[] piece(int kilobytes) {
        return new Piece[kilobytes * 1024 / Integer.BYTES];
    }

    static void collectYoung() {
        for (long before = YOUNG.getCollectionCount(); YOUNG.getCollectionCount() == before; ) {
            garbage = new byte[1024];
        }
    }

    static void fillOldGeneration() {
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getName().equals("Tenured Gen")) {
                pool.getUsage();
                System.gc();
                MemoryUsage usage = pool.getUsage();
                ballast = new byte[(int) (usage.getMax() - usage.getUsed()) - 100_000];
            }
        }
    }

    public static void main(String[] args) {
        Harness.report("pieces", 0);
        fillOldGeneration();
        collectYoung();
        PIECES[0] = piece(600);
        PIECES[2] = piece(350);
        collectYoung();
        PIECES[1] = piece(300);
        int count = 3;
        for (long before = FULL.getCollectionCount(); FULL.getCollectionCount() == before; ) {
            PIECES[count++] = piece(200);
        }
        Harness.report("pieces", count);
        Harness.ready();
    }
}
