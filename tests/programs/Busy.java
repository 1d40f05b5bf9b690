import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import javax.tools.ToolProvider;

/** usage: Busy SOURCE... Runs the JDK's javac over and over, and checks what it writes each time. */
public class Busy {
    private static volatile boolean stop;
    private static int rounds;
    private static int wrongRounds;

    /** Returns a checksum of the class files, which it deletes. */
    static long compile(String[] sources) {
        try {
            Path output = Files.createDirectories(Paths.get("classes"));
            List<String> arguments = new ArrayList<>(Arrays.asList("-g", "-d", output.toString()));
            arguments.addAll(Arrays.asList(sources));
            String[] command = arguments.toArray(new String[0]);
            if (ToolProvider.getSystemJavaCompiler().run(null, null, null, command) != 0) {
                throw new IllegalStateException("javac failed");
            }
            CRC32 checksum = new CRC32();
            try (Stream<Path> files = Files.list(output)) {
                for (Path file : files.sorted().toArray(Path[]::new)) {
                    checksum.update(Files.readAllBytes(file));
                    Files.delete(file);
                }
            }
            return checksum.getValue();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void work(String[] sources, long expected) {
        do {
            wrongRounds++; // stays counted if the round throws
            if (compile(sources) == expected) {
                wrongRounds--;
            }
            rounds++;
        } while (!stop);
    }

    public static void main(String[] sources) throws InterruptedException {
        long expected = compile(sources);
        Thread worker = Harness.start("busy", () -> work(sources, expected));
        while (Stream.of(worker.getStackTrace()).noneMatch(f -> f.getMethodName().equals("work"))) {
            Thread.sleep(1);
        }
        Harness.ready();
        stop = true;
        worker.join();
        Harness.report("rounds", rounds);
        Harness.report("wrong rounds", wrongRounds);
        Harness.ready();
    }
}
