import java.nio.channels.FileChannel;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;

/** usage: Mapped FILE COUNT. Maps the start of one file so many times. */
public class Mapped {
    static final List<Object> KEPT = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        try (FileChannel file = FileChannel.open(Paths.get(args[0]))) {
            for (int i = Integer.parseInt(args[1]); i > 0; i--) {
                KEPT.add(file.map(FileChannel.MapMode.READ_ONLY, 0, 4096));
            }
        }
        Harness.ready();
    }
}
