import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.zip.Deflater;

/** Leaves native memory in many parts of the JDK, and has leaker.c lose so many blocks. */
public class Leaker {
    static native void allocate(boolean lose);

    public static void main(String[] args) throws Exception {
        System.loadLibrary("leaker");
        for (int i = 0; i < 20_000; i++) {
            allocate(false);
        }
        Thread loser = new Thread(() -> {
            for (int i = 0; i < Integer.parseInt(args[0]); i++) {
                allocate(true);
            }
        });
        loser.start();
        loser.join();
        new Deflater();
        ByteBuffer.allocateDirect(100);
        Files.list(Paths.get("/")).count();
        ManagementFactory.getThreadMXBean().getThreadCount();
        new ProcessBuilder("/bin/true").start().waitFor();
        if (args.length > 1) {
            System.exit(0);
        }
    }
}
