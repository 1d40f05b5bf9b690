import java.io.File;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Paths;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import javax.net.ssl.SSLSocketFactory;

/** Seeded collections and library objects of each kind, and what Java says of each. */
public class Shelved {
    static final List<Object> KEPT = new ArrayList<>();
    static Object[] collections, things;
    static Map<Object, Object> lookup = new HashMap<>();
    static List<Object> loop = new ArrayList<>();
    static List<Integer> torn = new LinkedList<>();
    static Tagged tagged = new Tagged();
    static Throwable fresh, asked, compiled, fromNative;
    static Throwable missing = new java.nio.file.NoSuchFileException("/no/such");
    static Throwable wrapper = new java.lang.reflect.InvocationTargetException(missing);
    static Throwable cleared = new Error();
    static Map<Object, Object> single = new HashMap<>(Collections.singletonMap("the key", 1));
    static List<Object> view = Collections.unmodifiableList(Collections.nCopies(2, null));
    static Properties layered = new Properties(new Properties());
    static Random random;

    static class Tagged extends ArrayList<String> {
        int size = -7;
    }

    static String text(Object it) {
        return it instanceof String ? "\"" + it + "\"" : String.valueOf(it);
    }

    static <T extends Collection<Object>> T filled(T into, boolean takesNull) {
        int most = random.nextInt(5) == 0 ? 0 : random.nextInt(400);
        for (int i = 0; i < most; i++) {
            if (random.nextInt(4) == 0 && !into.isEmpty()) {
                into.remove(into.iterator().next());
            } else {
                into.add(takesNull && random.nextInt(20) == 0 ? null : random.nextInt(900));
            }
        }
        return into;
    }

    /** These strings have one hash code, so a bin of them becomes a tree. */
    static String colliding(int bits) {
        return Integer.toBinaryString(32 + bits).replace("0", "Aa").replace("1", "BB");
    }

    static <T extends Map<Object, Object>> T filled(T into, boolean takesNull) {
        for (int i = random.nextInt(400); i > 0; i--) {
            String key = i % 3 == 0 ? colliding(random.nextInt(32)) : "k" + random.nextInt(300);
            KEPT.add(key);
            if (random.nextInt(4) == 0) {
                into.remove(key);
            } else {
                into.put(key, random.nextInt());
            }
        }
        if (takesNull) {
            into.put(null, null);
        }
        return into;
    }

    /** List.of and its kin, where the JDK has them. */
    static void addImmutable(List<Object> all) throws Exception {
        for (int size : new int[] {0, 1, 2, 9}) {
            Map<Object, Object> map = new HashMap<>();
            while (map.size() < size) {
                map.put(random.nextInt(), "v");
            }
            try {
                all.add(List.class.getMethod("copyOf", Collection.class).invoke(null, map.keySet()));
                all.add(Set.class.getMethod("copyOf", Collection.class).invoke(null, map.keySet()));
                all.add(Map.class.getMethod("copyOf", Map.class).invoke(null, map));
            } catch (NoSuchMethodException java8) {
                return;
            }
        }
    }

    static void makeCollections() throws Exception {
        Map<Month, Object> byMonth = new EnumMap<>(Month.class);
        byMonth.put(Month.MAY, null);
        byMonth.put(Month.MARCH, 3);
        List<Object> all = new ArrayList<>(Arrays.asList(
                filled(new ArrayList<>(), true), filled(new LinkedList<>(), true),
                filled(new Stack<>(), true), filled(new CopyOnWriteArrayList<>(), true),
                filled(new ArrayDeque<>(), false), filled(new PriorityQueue<>(), false),
                filled(new ArrayBlockingQueue<>(400), false), filled(new LinkedBlockingQueue<>(), false),
                filled(new LinkedBlockingDeque<>(), false), filled(new PriorityBlockingQueue<>(), false),
                filled(new ConcurrentLinkedQueue<>(), false), filled(new ConcurrentLinkedDeque<>(), false),
                filled(new HashSet<>(), true), filled(new LinkedHashSet<>(), true),
                filled(new TreeSet<>(), false), filled(new ConcurrentSkipListSet<>(), false),
                filled(new CopyOnWriteArraySet<>(), true), filled(ConcurrentHashMap.newKeySet(), false),
                filled(Collections.newSetFromMap(new HashMap<>()), true),
                filled(new HashMap<>(), true), filled(new LinkedHashMap<>(), true),
                filled(new TreeMap<>(), false), filled(new Hashtable<>(), false),
                filled(new Properties(), false), filled(new WeakHashMap<>(), true),
                filled(new IdentityHashMap<>(), true), filled(new ConcurrentHashMap<>(), false),
                filled(new ConcurrentSkipListMap<>(), false), new HashMap<>(), new ConcurrentHashMap<>(),
                new ConcurrentSkipListMap<>(), byMonth, EnumSet.of(Month.JUNE, Month.APRIL),
                Collections.unmodifiableList(Collections.synchronizedList(filled(new ArrayList<>(), true))),
                Collections.synchronizedMap(filled(new TreeMap<>(), false)),
                Arrays.asList(1, null, "x"), Collections.emptyList(), Collections.emptyMap(),
                Collections.singleton(4), Collections.singletonMap("a", 2)));
        for (int size = 1; size < 5; size++) {
            Deque<Object> stack = new ConcurrentLinkedDeque<>();
            while (stack.size() < size) {
                stack.push(random.nextInt());
            }
            all.add(stack);
        }
        addImmutable(all);
        collections = all.toArray();
        for (int i = 0; i < collections.length; i++) {
            StringJoiner lines = new StringJoiner("\n");
            if (collections[i] instanceof Map) {
                ((Map<?, ?>) collections[i]).forEach((k, v) -> lines.add(text(k) + "=" + text(v)));
            } else {
                ((Collection<?>) collections[i]).forEach(it -> lines.add(text(it)));
            }
            Harness.report("collection " + i, lines);
        }
    }

    static void makeThings() throws Exception {
        Map<Object, String> all = new IdentityHashMap<>();
        for (int i = 0; i < 40; i++) {
            BigInteger big = new BigInteger(random.nextInt(200), random).multiply(BigInteger.valueOf(i % 3 - 1));
            Instant instant = Instant.ofEpochSecond(random.nextLong() >> 24 + i % 20, i * 1000000L / (1 + i % 7));
            ZonedDateTime zoned = instant.atZone(ZoneId.of(i % 2 == 0 ? "Asia/Kolkata" : "-03:00"));
            for (Object it : new Object[] {
                big, new BigDecimal(big, random.nextInt(70) - 10), instant, zoned, zoned.toOffsetDateTime(),
                zoned.toLocalDate(), zoned.toLocalTime().withSecond(i % 2), zoned.toLocalDateTime(),
                new UUID(random.nextLong(), random.nextLong())}) {
                all.put(it, it.toString());
            }
        }
        ServerSocket server = new ServerSocket(0, 5, InetAddress.getByName("127.0.0.1"));
        Socket socket = new Socket(server.getInetAddress(), server.getLocalPort());
        SocketChannel channel = SocketChannel.open(server.getLocalSocketAddress());
        String served = "127.0.0.1:" + server.getLocalPort();
        all.put(server, served);
        all.put(socket, "port " + socket.getLocalPort() + " to " + served);
        all.put(channel, "127.0.0.1:" + channel.socket().getLocalPort() + " to " + served);
        all.put(channel.socket(), all.get(channel));
        SSLSocketFactory tls = (SSLSocketFactory) SSLSocketFactory.getDefault();
        all.put(tls.createSocket(socket, "127.0.0.1", server.getLocalPort(), false), all.get(socket));
        all.put(new Socket(), "not connected");
        String wide = String.join("", Collections.nCopies(66, "\u4e16"));
        all.put((wide + wide).getBytes(StandardCharsets.UTF_8), "\"" + wide + "\"...");
        byte[] binary = new byte[300];
        Arrays.fill(binary, (byte) -1);
        binary[0] = 'a';
        all.put(binary, "hex 61" + String.join("", Collections.nCopies(31, " ff")) + " ...");
        all.put(new InetSocketAddress(InetAddress.getByName("::1"), 80), "[::1]:80");
        all.put(InetSocketAddress.createUnresolved("db", 5432), "db:5432");
        all.put(new StringBuilder("caf\u00e9 and more").delete(4, 20), "\"caf\u00e9\"");
        all.put(new StringBuffer("\u4e16\n"), "\"\u4e16\\n\"");
        all.put("GET /\u00e9\r\n".getBytes(StandardCharsets.UTF_8), "\"GET /\u00e9\\r\\n\"");
        all.put(new byte[] {0, 27, -1}, "hex 00 1b ff");
        all.put(new char[] {'o', 'k'}, "\"ok\"");
        all.put(new AtomicInteger(-4), "-4");
        all.put(new AtomicLong(1L << 40), "1099511627776");
        all.put(new AtomicBoolean(true), "true");
        all.put(new AtomicReference<>("held"), "\"held\"");
        all.put(Optional.of(7), "7");
        all.put(Optional.empty(), "empty");
        all.put(OptionalDouble.of(0.5), "0.5");
        all.put(Duration.ofMillis(-1250), "-1.250 s");
        all.put(new Date(-1), "1969-12-31T23:59:59.999Z");
        all.put(new File("/a/b"), "/a/b");
        all.put(Paths.get("x", "y.txt"), "x/y.txt");
        all.put(new URI("file:/a?b"), "file:/a?b");
        all.put(java.util.regex.Pattern.compile("(a+)+b"), "(a+)+b");
        all.put(ByteBuffer.allocateDirect(9).putInt(1), "position 4, limit 9, capacity 9");
        all.put(new IllegalStateException("no"), "\"no\"");
        things = all.keySet().toArray();
        for (int i = 0; i < things.length; i++) {
            Harness.report("thing " + i, all.get(things[i]));
        }
    }

    static Throwable thrownAt(int depth) {
        if (depth > 0) {
            return thrownAt(depth - 1);
        }
        try {
            Integer.parseInt("x");
            return null;
        } catch (NumberFormatException e) {
            return new IllegalArgumentException("bad id", e);
        }
    }

    /** Asking for a trace changes how it is kept, so its twin from the same place is asked. */
    static Throwable twin(String name, int depth, int times) {
        Throwable[] made = new Throwable[2];
        for (int i = 0; i < times; i++) {
            made[i % 2] = thrownAt(depth);
        }
        StringJoiner lines = new StringJoiner("\n");
        for (Throwable each = made[0]; each != null; each = each.getCause()) {
            for (StackTraceElement it : each.getStackTrace()) {
                lines.add(it.getClassName() + "." + it.getMethodName() + ":" + it.getLineNumber());
            }
        }
        Harness.report(name, lines);
        return made[name.equals("asked") ? 0 : 1];
    }

    static Throwable thrownByNative() {
        try {
            new Object().notify();
            return null;
        } catch (IllegalMonitorStateException e) {
            return e;
        }
    }

    public static void main(String[] args) throws Exception {
        random = new Random(Long.parseLong(args[0]));
        makeCollections();
        makeThings();
        fresh = twin("fresh", 70, 2);
        asked = twin("asked", 2, 2);
        compiled = twin("compiled", 1, 2 * Harness.WARM_UP);
        fromNative = thrownByNative();
        Harness.report("thrower", thrownByNative().getStackTrace()[0].getMethodName());
        for (Object key : new Object[] {"a \"b\" @c]", 42, -3L, 'x', Month.MAY}) {
            lookup.put(key, new LinkedList<>(Arrays.asList("for", key.getClass().getSimpleName())));
        }
        missing.addSuppressed(cleared);
        cleared.setStackTrace(new StackTraceElement[0]);
        loop.add(loop);
        tagged.add("only");
        torn.addAll(Arrays.asList(1, 2, 3));
        java.lang.reflect.Field unsafe = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        unsafe.setAccessible(true);
        Class<?> type = unsafe.getType();
        Object offset = type.getMethod("objectFieldOffset", java.lang.reflect.Field.class)
                .invoke(unsafe.get(null), LinkedList.class.getDeclaredField("size"));
        type.getMethod("putInt", Object.class, long.class, int.class).invoke(unsafe.get(null), torn, offset, 2);
        Harness.ready();
    }
}
