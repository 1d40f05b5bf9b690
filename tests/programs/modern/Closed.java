import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Reads by address from a segment whose arena is closed, or from memory that never was mapped. */
public class Closed {
    static MemorySegment kept;

    static int peek(long address) {
        kept = MemorySegment.ofAddress(address).reinterpret(16);
        return kept.get(ValueLayout.JAVA_INT, 0);
    }

    public static void main(String[] args) {
        Harness.ready();
        MemorySegment segment;
        try (Arena arena = Arena.ofConfined()) {
            segment = arena.allocate(48 << 20, 8);
            peek(segment.address());
        }
        peek(args[0].equals("closed") ? segment.address() + 4096 : segment.address() ^ 1L << 45);
    }
}
