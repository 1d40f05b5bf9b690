import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;

/** Apache Derby, warmed up, with statements of many kinds waiting deep inside it for one lock. */
public class Database {
    private static final String[] STATEMENTS = {
        "SELECT SUM(n) FROM t",
        "SELECT a.n FROM t a JOIN t b ON a.id = b.n ORDER BY a.n",
        "SELECT n, COUNT(*) FROM t GROUP BY n HAVING COUNT(*) > 1",
        "UPDATE t SET n = n + 1 WHERE id IN (SELECT MAX(id) FROM t)",
        "DELETE FROM t WHERE n < 0",
        "INSERT INTO t (n) VALUES (7)",
    };

    static Connection connect() throws SQLException {
        return DriverManager.getConnection("jdbc:derby:memory:test;create=true");
    }

    static void execute(Connection connection, String sql) {
        try (Statement statement = connection.createStatement()) {
            if (statement.execute(sql)) {
                statement.getResultSet().next();
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** With any argument, clients read and write without end instead. */
    static void keepBusy() throws SQLException {
        for (int i = 0; i < 24; i++) {
            Connection connection = connect();
            String sql = i % 3 == 0 ? "UPDATE t SET n = n + 1 WHERE id = " + i : STATEMENTS[i % 3];
            Harness.start("client-" + i, () -> {
                while (true) {
                    execute(connection, sql);
                }
            });
        }
        Harness.ready();
    }

    public static void main(String[] args) throws Exception {
        System.setProperty("derby.locks.waitTimeout", "-1");
        System.setProperty("derby.locks.deadlockTimeout", "86400");
        Class.forName("org.apache.derby.jdbc.EmbeddedDriver");
        Connection owner = connect();
        execute(owner, "CREATE TABLE t (id INT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n INT)");
        for (int round = 0; round < 100; round++) {
            for (String sql : STATEMENTS) {
                execute(owner, sql);
            }
        }
        if (args.length > 0) {
            keepBusy();
        }
        owner.setAutoCommit(false);
        execute(owner, "LOCK TABLE t IN EXCLUSIVE MODE");
        for (String sql : STATEMENTS) {
            Connection connection = connect();
            Thread client = Harness.start(sql, () -> execute(connection, sql));
            Harness.awaitState(client, Thread.State.TIMED_WAITING);
        }
        Harness.ready();
    }
}
