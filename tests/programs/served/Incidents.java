import java.io.File;
import java.io.IOException;
import java.net.Socket;
import java.net.URL;
import java.net.URLClassLoader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import net.jpountz.xxhash.XXHashFactory;
import org.apache.catalina.Context;
import org.apache.catalina.authenticator.BasicAuthenticator;
import org.apache.catalina.realm.DataSourceRealm;
import org.apache.catalina.startup.Tomcat;
import org.apache.catalina.valves.rewrite.RewriteValve;
import org.apache.tomcat.dbcp.dbcp2.BasicDataSource;

/** The triggers of incidents in other people's programs. The argument names one. */
public final class Incidents {
    static final List<Object> KEPT = new ArrayList<>();

    static Tomcat tomcat() {
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        return tomcat;
    }

    static void request(Tomcat tomcat, String path, String headers) throws IOException {
        Socket client = new Socket("127.0.0.1", tomcat.getConnector().getLocalPort());
        client.getOutputStream().write(("GET " + path + " HTTP/1.0\r\n" + headers + "\r\n").getBytes());
        KEPT.add(client);
    }

    /** Tomcat looks its users up in a table that somebody has locked, and never committed. */
    static void pool() throws Exception {
        System.setProperty("derby.locks.waitTimeout", "-1");
        BasicDataSource pool = new BasicDataSource();
        pool.setUrl("jdbc:derby:memory:users;create=true");
        Connection migration = DriverManager.getConnection(pool.getUrl());
        migration.createStatement().execute("CREATE TABLE users (name VARCHAR(20), password VARCHAR(20))");
        migration.setAutoCommit(false);
        migration.createStatement().execute("LOCK TABLE users IN EXCLUSIVE MODE");
        Harness.keep(migration);

        Tomcat tomcat = tomcat();
        tomcat.enableNaming();
        Context context = tomcat.addContext("", null);
        DataSourceRealm realm = new DataSourceRealm();
        realm.setDataSourceName("users");
        realm.setUserTable("users");
        realm.setUserNameCol("name");
        realm.setUserCredCol("password");
        context.setRealm(realm);
        context.setPreemptiveAuthentication(true);
        context.getPipeline().addValve(new BasicAuthenticator());
        tomcat.start();
        tomcat.getServer().getGlobalNamingContext().bind("users", pool);
        String login = Base64.getEncoder().encodeToString("guest:guest".getBytes());
        for (int i = 0; i < 40; i++) {
            request(tomcat, "/", "Authorization: Basic " + login + "\r\n");
            while (pool.getNumActive() < Math.min(i + 1, pool.getMaxTotal())) {
                Thread.sleep(1);
            }
        }
    }

    /** A rule of Tomcat's RewriteValve backtracks for ever on one path. */
    static void spin() throws Exception {
        Tomcat tomcat = tomcat();
        RewriteValve rules = new RewriteValve();
        tomcat.addContext("", null).getPipeline().addValve(rules);
        tomcat.start();
        rules.setConfiguration("RewriteRule ^/(.*/){15}index$ /index.html");
        request(tomcat, String.join("", Collections.nCopies(100, "/a")), "");
    }

    /** Tomcat reloads an application that has Derby in it, and never shuts that down. */
    static void loaders() throws Exception {
        Tomcat tomcat = tomcat();
        tomcat.setAddDefaultWebXmlToWebapp(false);
        Context context = tomcat.addWebapp("", System.getProperty("application"));
        tomcat.start();
        while (true) {
            for (int left = Integer.parseInt(Harness.ready()); left > 0; left--) {
                context.reload();
            }
        }
    }

    /** The same as very many reloads leave behind, but sooner. */
    static void copies() throws Exception {
        File derby = new File("/usr/share/java/derby.jar");
        for (int loaded = 0; loaded < 60_000; ) {
            ClassLoader loader = new URLClassLoader(new URL[] {derby.toURI().toURL()});
            KEPT.add(loader);
            try (JarFile jar = new JarFile(derby)) {
                for (JarEntry entry : Collections.list(jar.entries())) {
                    String name = entry.getName().replace('/', '.');
                    if (name.startsWith("org.apache.derby.impl.sql.") && name.endsWith(".class")) {
                        loader.loadClass(name.substring(0, name.lastIndexOf('.')));
                        loaded++;
                    }
                }
            }
        }
    }

    /** Each query opens a connection, and none is closed. */
    static void sqlite() throws Exception {
        for (int i = 0; i < 4000; i++) {
            DriverManager.getConnection("jdbc:sqlite::memory:").createStatement().execute("CREATE TABLE t (n)");
        }
    }

    /** lz4-java passes a length on to C unchecked. */
    static void overrun() {
        XXHashFactory.nativeInstance().newStreamingHash32(0).update(new byte[16], 0, 1 << 30);
    }

    public static void main(String[] args) throws Exception {
        Incidents.class.getDeclaredMethod(args[0]).invoke(null);
        while (true) {
            Harness.ready();
        }
    }
}
