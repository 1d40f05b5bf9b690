import java.util.Arrays;
import javax.tools.ToolProvider;

/** usage: Recompiling ROUNDS ARGUMENT... Runs the JDK's javac so many times. */
public class Recompiling {
    public static void main(String[] args) {
        String[] arguments = Arrays.copyOfRange(args, 1, args.length);
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            if (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments) != 0) {
                System.exit(1);
            }
        }
    }
}
