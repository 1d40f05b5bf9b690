import java.nio.file.Files;
import java.nio.file.Paths;

/** usage: Remapped CLASS_FILE. Runs Mapped once it has been redefined from that file. */
public class Remapped {
    public static void main(String[] args) throws Exception {
        System.loadLibrary("redefine");
        byte[] classFile = Files.readAllBytes(Paths.get(args[0]));
        Harness.report("error", Redefined.redefine(Mapped.class, classFile));
        Mapped.main(args);
    }
}
