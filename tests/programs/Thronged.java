/** Threads allocate so fast that one of them nearly always wants a collection. */
public class Thronged {
    static final int THREADS = 6;

    static volatile Object litter;

    public static void main(String[] args) {
        for (int i = 0; i < THREADS; i++) {
            Harness.start("allocator-" + i, () -> {
                while (true) {
                    litter = new String(new char[20_000]);
                }
            });
        }
        Harness.ready();
    }
}
