import java.io.IOException;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;

/** usage: Mapper COUNT. Maps a file that has a long name so many times, as a broker maps its logs. */
public class Mapper {
    static final List<MappedByteBuffer> BUFFERS = new ArrayList<>();
    /** A class data archive can hold this very object. */
    static final String ARCHIVED = "java.home";

    public static void main(String[] args) throws IOException {
        Path file = Paths.get(new String(new char[200]).replace('\0', 'n'));
        try (FileChannel channel = FileChannel.open(Files.write(file, new byte[1]))) {
            for (int i = Integer.parseInt(args[0]); i > 0; i--) {
                BUFFERS.add(channel.map(FileChannel.MapMode.READ_ONLY, 0, 1));
            }
        }
        Sleeper.main(new String[0]);
    }
}
