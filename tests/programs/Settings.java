import java.lang.reflect.Field;
import java.util.Map;
import java.util.Properties;

/** System properties in each form that their table can take. */
public class Settings {
    public static void main(String[] args) throws Exception {
        Properties properties = new Properties(System.getProperties());
        System.setProperty("overridden", "default");
        System.setProperties(properties);
        properties.put("overridden", "own");
        properties.put("not a string", 1);
        properties.put("hostile\u001b[2J", "\u65e5\u202e\u009b\u007f");
        // "Aa" and "BB" hash alike, so these make one bin, which turns into a tree.
        for (int i = 0; i < 64; i++) {
            String bits = Integer.toBinaryString(64 | i).substring(1);
            properties.put(bits.replace("0", "Aa").replace("1", "BB"), bits);
        }
        if (args.length > 0) {
            freezeInMidResize(properties);
        }
        for (String name : properties.stringPropertyNames()) {
            Harness.report(name, properties.getProperty(name));
        }
        Harness.ready();
    }

    static int bin(String key) {
        return (key.hashCode() ^ key.hashCode() >>> 16) & 1023;
    }

    /** A resize goes down from the last bin, and stops at one that another thread has locked. */
    @SuppressWarnings("unchecked")
    static void freezeInMidResize(Properties properties) throws Exception {
        Field field = Properties.class.getDeclaredField("map");
        field.setAccessible(true);
        Map<Object, Object> map = (Map<Object, Object>) field.get(properties);
        String candidate = "k";
        for (int i = 0; bin(candidate) != 40; i++) {
            candidate = "k" + i;
        }
        String key = candidate;
        map.put(key, "locked");
        Harness.startPaused("locker", () -> map.compute(key, (k, value) -> {
            Harness.pause();
            return value;
        }));
        Thread grower = Harness.start("grower", () -> {
            for (int i = 0; ; i++) {
                if (bin("filler" + i) % 2 == 1) {
                    map.put("filler" + i, "" + i);
                }
            }
        });
        Harness.awaitState(grower, Thread.State.BLOCKED);
    }
}
