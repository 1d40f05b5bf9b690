import java.io.File;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.graalvm.visualvm.lib.jfluid.heap.*;

/**
 * usage: BiggestRetainers DUMP COUNT [naive]. Prints "ADDRESS BYTES" by VisualVM's library, and with
 * "naive" also the bytes that no root and no class reaches without that object.
 */
public class BiggestRetainers {
    static final Map<Long, List<Long>> TARGETS = new HashMap<>();
    static final Map<Long, Long> SIZES = new HashMap<>();
    static final List<Long> ROOTS = new ArrayList<>();

    static void add(List<Long> targets, Instance target) {
        if (target != null) {
            targets.add(target.getInstanceId());
        }
    }

    static void addFields(List<Long> targets, List<FieldValue> values) {
        for (FieldValue value : values) {
            Field field = value.getField();
            boolean isWeak = field.getDeclaringClass().getName().equals("java.lang.ref.Reference")
                    && field.getName().matches("referent|discovered");
            if (value instanceof ObjectFieldValue && !isWeak) {
                add(targets, ((ObjectFieldValue) value).getInstance());
            }
        }
    }

    static void readGraph(Heap heap) {
        heap.getGCRoots().forEach(root -> add(ROOTS, root.getInstance()));
        for (JavaClass type : heap.getAllClasses()) {
            addFields(ROOTS, type.getStaticFieldValues());
            for (Instance object : type.getInstances()) {
                List<Long> targets = new ArrayList<>();
                addFields(targets, object.getFieldValues());
                if (object instanceof ObjectArrayInstance) {
                    ((ObjectArrayInstance) object).getValues().forEach(item -> add(targets, item));
                }
                TARGETS.put(object.getInstanceId(), targets);
                SIZES.put(object.getInstanceId(), object.getSize());
            }
        }
    }

    static long reachableWithout(long gone) {
        Set<Long> seen = new HashSet<>(List.of(gone));
        long bytes = 0;
        for (ArrayDeque<Long> queue = new ArrayDeque<>(ROOTS); !queue.isEmpty(); ) {
            Long object = queue.remove();
            if (seen.add(object) && SIZES.containsKey(object)) {
                bytes += SIZES.get(object);
                queue.addAll(TARGETS.get(object));
            }
        }
        return bytes;
    }

    public static void main(String[] args) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        if (args.length > 2) {
            readGraph(heap);
        }
        long all = reachableWithout(0);
        for (Instance object : heap.getBiggestObjectsByRetainedSize(Integer.parseInt(args[1]))) {
            long id = object.getInstanceId();
            System.out.printf("0x%x %d %d%n", id, object.getRetainedSize(), all - reachableWithout(id));
        }
    }
}
