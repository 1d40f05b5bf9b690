import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/** Calls the C library's qsort, whose comparator is Java code that sleeps. */
public class Upcall {
    static int compare(MemorySegment left, MemorySegment right) {
        Harness.pause();
        return 0;
    }

    static void sort(MethodHandle qsort, MemorySegment pair, MemorySegment comparator) {
        try {
            qsort.invokeExact(pair, 2L, 4L, comparator);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        Linker linker = Linker.nativeLinker();
        MethodHandle qsort = linker.downcallHandle(linker.defaultLookup().find("qsort").get(),
                FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));
        FunctionDescriptor signature = FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS);
        MethodHandle compare =
                MethodHandles.lookup().findStatic(Upcall.class, "compare", signature.toMethodType());
        MemorySegment comparator = linker.upcallStub(compare, signature, Arena.global());
        MemorySegment pair = Arena.global().allocate(8);
        Runnable body = () -> sort(qsort, pair, comparator);
        Harness.warmUp(body);
        Harness.startPaused("sorter", body);
        Harness.reportTraces();
        Harness.ready();
    }
}
