import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.logging.Logger;

/** usage: Leaks KIND. Once resumed it leaks until it dies, but for the kinds that only hold much. */
public class Leaks {
    static final int THREADS = 4, CHAIN = 200_000, COPIES = 12;

    static class Registry {
        static final Map<String, byte[]> CACHE = new ConcurrentHashMap<>();
        static final Map<Integer, Object> MAP = new HashMap<>();
        static final Map<Integer, Object> ORDERED = new LinkedHashMap<>();
        static final List<Object> LIST = new LinkedList<>();
    }

    static class Link {
        Link next;
    }

    static class Order {
        final byte[] text = new byte[1000];
    }

    static class Shop {
        final Map<String, Order> orders = new HashMap<>();
        final List<Order> archive = new ArrayList<>();
    }

    static final ThreadLocal<List<byte[]>> BUFFERS = ThreadLocal.withInitial(ArrayList::new);
    static Shop shop;
    static Link head;

    public static class Driver implements java.sql.Driver {
        static {
            try {
                DriverManager.registerDriver(new Driver());
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        }

        public Connection connect(String url, Properties info) { return null; }
        public boolean acceptsURL(String url) { return false; }
        public DriverPropertyInfo[] getPropertyInfo(String url, Properties info) { return null; }
        public int getMajorVersion() { return 1; }
        public int getMinorVersion() { return 0; }
        public boolean jdbcCompliant() { return false; }
        public Logger getParentLogger() { return null; }
    }

    static class Plugin extends ClassLoader {
        Plugin(byte[] code) throws ClassNotFoundException {
            super(ClassLoader.getSystemClassLoader().getParent());
            Class.forName(defineClass(null, code, 0, code.length).getName(), true, this);
        }
    }

    static void loadDrivers(int count) throws IOException, ClassNotFoundException {
        InputStream file = Leaks.class.getResourceAsStream("Leaks$Driver.class");
        byte[] code = new byte[file.available()];
        new DataInputStream(file).readFully(code);
        for (int i = 0; i < count; i++) {
            new Plugin(code);
        }
    }

    static void fillCache(double share) {
        for (long i = 0; i < share * Runtime.getRuntime().maxMemory() / 4096; i++) {
            Registry.CACHE.put("key" + i, new byte[3970]);
        }
    }

    static void fillShop() {
        shop = new Shop();
        for (int i = 0; i < 5000; i++) {
            shop.orders.put("order" + i, new Order());
        }
        for (int i = 0; i < 3000; i++) {
            shop.archive.add(new Order());
        }
        for (int i = 0; i < CHAIN; i++) {
            Link link = new Link();
            link.next = head;
            head = link;
        }
    }

    /** It needs a little more than is left. */
    static void innocent() {
        List<byte[]> report = new ArrayList<>();
        while (true) {
            report.add(new byte[100_000]);
        }
    }

    public static void main(String[] args) throws Exception {
        String kind = args[0];
        if (kind.equals("shop")) {
            Harness.start("filler", Leaks::fillShop).join();
            loadDrivers(COPIES);
        } else if (kind.equals("cache")) {
            fillCache(Double.parseDouble(args[1]));
        } else if (kind.equals("plugins")) {
            loadDrivers(1000);
        }
        System.gc();
        Harness.ready();
        if (kind.equals("cache")) {
            innocent();
        } else if (kind.equals("thread-local")) {
            ExecutorService pool = Executors.newFixedThreadPool(THREADS);
            for (long i = 0; i < 0.7 * Runtime.getRuntime().maxMemory() / 32768; i++) {
                pool.submit(() -> BUFFERS.get().add(new byte[32700])).get();
            }
            innocent();
        } else if (kind.equals("plugins")) {
            loadDrivers(Integer.MAX_VALUE);
        } else if (kind.equals("huge")) {
            fillCache(0.05);
            Harness.keep(new long[Integer.MAX_VALUE / 2]);
        }
        for (int i = 0; ; i++) {
            if (kind.equals("list")) {
                Registry.LIST.add(new byte[500]);
            } else {
                (kind.equals("map") ? Registry.MAP : Registry.ORDERED).put(i, new byte[500]);
            }
        }
    }
}
