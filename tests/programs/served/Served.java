import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.URL;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;
import org.apache.tomcat.jdbc.pool.DataSource;

/** Tomcat, its pool of connections and Derby, under load on the loopback address. */
public final class Served extends HttpServlet {
    static final int CONNECTIONS = 10, WORKERS = 200;
    static final DataSource POOL = new DataSource();
    static final AtomicLong SERVED = new AtomicLong();
    /** Between two loans of a connection, in milliseconds. */
    static final AtomicLong LONGEST_GAP = new AtomicLong();
    static final AtomicLong LAST_LOAN = new AtomicLong();
    static final List<Socket> WAITING = new ArrayList<>();

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        try (Connection connection = POOL.getConnection(); Statement statement = connection.createStatement()) {
            long now = System.nanoTime(), before = LAST_LOAN.getAndSet(now);
            LONGEST_GAP.accumulateAndGet(before == 0 ? 0 : (now - before) / 1_000_000, Math::max);
            if (request.getQueryString() != null) {
                callPartner();
            }
            statement.executeUpdate("UPDATE t SET n = n + 1 WHERE id = " + (SERVED.incrementAndGet() % 50));
            try (ResultSet rows = statement.executeQuery("SELECT SUM(n) FROM t")) {
                rows.next();
                response.getWriter().println(rows.getLong(1));
            }
        } catch (SQLException e) {
            throw new IOException(e);
        }
    }

    static void callPartner() {
        Harness.pause();
    }

    static int serve() throws Exception {
        System.setProperty("derby.stream.error.file", "derby.log");
        POOL.setDriverClassName("org.apache.derby.jdbc.EmbeddedDriver");
        POOL.setUrl("jdbc:derby:memory:served;create=true");
        POOL.setMaxActive(CONNECTIONS);
        POOL.setMaxIdle(CONNECTIONS);
        POOL.setMaxWait(Integer.MAX_VALUE);
        try (Connection connection = POOL.getConnection(); Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE t (id INT PRIMARY KEY, n INT)");
            for (int i = 0; i < 50; i++) {
                statement.execute("INSERT INTO t VALUES (" + i + ", 0)");
            }
        }
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "served", new Served());
        context.addServletMappingDecoded("/*", "served");
        tomcat.start();
        return tomcat.getConnector().getLocalPort();
    }

    static void load(URL address) {
        while (true) {
            try (InputStream in = address.openStream()) {
                while (in.read() >= 0) {
                    continue;
                }
            } catch (IOException e) {
                e.printStackTrace();
            }
        }
    }

    /** The argument is the number of busy clients, or "exhausted". */
    public static void main(String[] args) throws Exception {
        int port = serve();
        Harness.arm();
        if (args[0].equals("exhausted")) {
            for (int i = 0; i < WORKERS; i++) {
                WAITING.add(new Socket("127.0.0.1", port));
                WAITING.get(i).getOutputStream().write("GET /?slow HTTP/1.0\r\n\r\n".getBytes());
                while (POOL.getActive() + POOL.getWaitCount() <= i) {
                    Thread.sleep(1);
                }
            }
        } else {
            URL address = new URL("http://127.0.0.1:" + port + "/");
            for (int i = 0; i < Integer.parseInt(args[0]); i++) {
                Harness.start("client-" + i, () -> load(address));
            }
        }
        while (true) {
            Harness.report("served", SERVED);
            Harness.report("longest gap", LONGEST_GAP.getAndSet(0));
            Harness.ready();
        }
    }
}
