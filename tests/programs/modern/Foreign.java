import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/** Dies of a misuse of the foreign function and memory API. */
public class Foreign {
    static int compare(MemorySegment left, MemorySegment right) {
        return 0;
    }

    static int peek(MemorySegment segment) {
        return segment.get(JAVA_INT, 4);
    }

    static void sortWithFreedComparator(MemorySegment pair) throws Throwable {
        Linker linker = Linker.nativeLinker();
        MethodHandle qsort = linker.downcallHandle(linker.defaultLookup().find("qsort").get(),
                FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));
        FunctionDescriptor signature = FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS);
        MethodHandle compare =
                MethodHandles.lookup().findStatic(Foreign.class, "compare", signature.toMethodType());
        MemorySegment comparator;
        try (Arena arena = Arena.ofConfined()) {
            comparator = MemorySegment.ofAddress(linker.upcallStub(compare, signature, arena).address());
            sort(qsort, pair, comparator); // so that no new code takes its place afterwards
        }
        sort(qsort, pair, comparator);
    }

    static void sort(MethodHandle qsort, MemorySegment pair, MemorySegment comparator)
            throws Throwable {
        qsort.invokeExact(pair, 2L, 4L, comparator);
    }

    public static void main(String[] args) throws Throwable {
        MemorySegment pair = Arena.global().allocate(8, 4);
        Harness.ready();
        if (args[0].equals("upcall")) {
            sortWithFreedComparator(pair);
        }
        peek(MemorySegment.ofAddress(0x1000).reinterpret(8));
    }
}
