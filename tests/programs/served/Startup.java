import jakarta.servlet.ServletContextEvent;
import jakarta.servlet.ServletContextListener;
import java.sql.DriverManager;
import java.sql.SQLException;

/** All of a web application: it opens its database. */
public final class Startup implements ServletContextListener {
    @Override
    public void contextInitialized(ServletContextEvent event) {
        try {
            Class.forName("org.apache.derby.jdbc.EmbeddedDriver");
            DriverManager.getConnection("jdbc:derby:memory:shop;create=true").close();
        } catch (ClassNotFoundException | SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
