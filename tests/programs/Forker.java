import java.io.InputStream;

/** Runs its arguments as a build tool runs a test JVM: the output is read, and never shown. */
public class Forker {
    public static void main(String[] args) throws Exception {
        Process fork = new ProcessBuilder(args).redirectErrorStream(true).start();
        fork.getOutputStream().write('\n');
        fork.getOutputStream().close();
        InputStream output = fork.getInputStream();
        while (output.read() >= 0) {}
        Harness.report("status", fork.waitFor());
    }
}
