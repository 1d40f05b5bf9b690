import java.io.File;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.graalvm.visualvm.lib.jfluid.heap.*;

/**
 * usage: ReadHprof FILE [Class.static[.field|.index]...]... Prints what VisualVM's library reads in
 * a heap dump, a fact a line, with tabs between its parts.
 */
public class ReadHprof {
    static Heap heap;
    static long references, dangling;

    static void fact(Object... parts) {
        StringJoiner line = new StringJoiner("\t");
        for (Object part : parts) {
            line.add(String.valueOf(part));
        }
        System.out.println(line);
    }

    static void check(long id, Object holder) {
        references += id == 0 ? 0 : 1;
        if (id != 0 && heap.getInstanceByID(id) == null && dangling++ < 10) {
            fact("dangling", holder, Long.toHexString(id));
        }
    }

    static void check(List<FieldValue> fields) {
        for (FieldValue field : fields) {
            if (field instanceof ObjectFieldValue) {
                check(Long.parseLong(field.getValue()), field.getField().getDeclaringClass().getName());
            }
        }
    }

    static Object hidden(Object owner, String name) throws ReflectiveOperationException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field.get(owner);
    }

    /** The library's list gives null both for null and for an element that leads nowhere. */
    static void check(ObjectArrayInstance array) throws ReflectiveOperationException {
        Object elements = array.getValues(), buffer = hidden(elements, "dumpBuffer");
        long offset = (Long) hidden(elements, "offset");
        Method read = buffer.getClass().getSuperclass().getDeclaredMethod("getID", long.class);
        read.setAccessible(true);
        for (long i = 0, length = array.getLength(); i < length; i++) {
            check((Long) read.invoke(buffer, offset + 8 * i), array.getJavaClass().getName());
        }
    }

    static void checkReferences() throws ReflectiveOperationException {
        for (JavaClass type : heap.getAllClasses()) {
            check(type.getStaticFieldValues());
            fact("class", type.getName(), type.getInstancesCount());
            if (type.isArray()) {
                fact("array super", type.getSuperClass().getName());
            }
        }
        for (Instance instance : (Iterable<Instance>) heap::getAllInstancesIterator) {
            if (instance instanceof ObjectArrayInstance) {
                check((ObjectArrayInstance) instance);
            } else if (!(instance instanceof PrimitiveArrayInstance)) {
                check(instance.getFieldValues());
            }
        }
        fact("references", references);
    }

    static List<?> elements(Object array) {
        return array instanceof ObjectArrayInstance
                ? ((ObjectArrayInstance) array).getValues()
                : ((PrimitiveArrayInstance) array).getValues();
    }

    static String text(Instance string) {
        List<?> units = elements(string.getValueOfField("value"));
        Object coder = string.getValueOfField("coder");
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < units.size(); i++) {
            String unit = (String) units.get(i);
            if (coder == null) {
                text.append(unit);
            } else {
                int high = coder.equals((byte) 1) ? Byte.parseByte((String) units.get(++i)) : 0;
                text.append((char) (high << 8 | Byte.parseByte(unit) & 0xff));
            }
        }
        return text.toString();
    }

    static String show(Object value) {
        if (value instanceof PrimitiveArrayInstance && elements(value).size() < 10) {
            return elements(value).toString();
        }
        if (!(value instanceof Instance)) {
            return String.valueOf(value);
        }
        String type = ((Instance) value).getJavaClass().getName();
        return type.equals("java.lang.String") ? text((Instance) value) : type;
    }

    /** The class's name has slashes, so that the dots after it lead to members. */
    static Object evaluate(String path) {
        String[] steps = path.split("\\.");
        Object value = heap.getJavaClassByName(steps[0].replace('/', '.')).getValueOfStaticField(steps[1]);
        for (int i = 2; i < steps.length; i++) {
            value = Character.isDigit(steps[i].charAt(0))
                    ? elements(value).get(Integer.parseInt(steps[i]))
                    : ((Instance) value).getValueOfField(steps[i]);
        }
        return value;
    }

    static String name(ThreadObjectGCRoot thread) {
        for (FieldValue field : thread.getInstance().getFieldValues()) {
            if (field.getField().getName().equals("name")
                    && field.getField().getDeclaringClass().getName().equals("java.lang.Thread")) {
                return show(((ObjectFieldValue) field).getInstance());
            }
        }
        return null;
    }

    static void showRoot(GCRoot root) {
        Instance object = root.getInstance();
        if (object == null) {
            fact("dangling", root.getKind(), "root");
            return;
        }
        String thread = "", method = "";
        if (root instanceof JavaFrameGCRoot) {
            ThreadObjectGCRoot owner = ((JavaFrameGCRoot) root).getThreadGCRoot();
            thread = name(owner);
            method = owner.getStackTrace()[((JavaFrameGCRoot) root).getFrameNumber()].getMethodName();
        } else if (root instanceof JniLocalGCRoot) {
            thread = name(((JniLocalGCRoot) root).getThreadGCRoot());
        } else if (root instanceof ThreadObjectGCRoot) {
            List<String> frames = new ArrayList<>();
            for (StackTraceElement frame : ((ThreadObjectGCRoot) root).getStackTrace()) {
                int line = Math.max(0, frame.getLineNumber());
                frames.add(frame.getClassName() + "." + frame.getMethodName() + ":" + line);
            }
            fact("stack", name((ThreadObjectGCRoot) root), String.join(" ", frames));
        } else if (root.getKind().equals(GCRoot.STICKY_CLASS)) {
            fact("system", heap.getJavaClassByID(object.getInstanceId()).getName());
        }
        fact("root", root.getKind(), object.getJavaClass().getName(), thread, method, object.getInstanceId());
    }

    public static void main(String[] args) throws Exception {
        heap = HeapFactory.createHeap(new File(args[0]));
        checkReferences();
        heap.getGCRoots().forEach(ReadHprof::showRoot);
        for (int i = 1; i < args.length; i++) {
            fact("value", args[i], show(evaluate(args[i])));
        }
        fact("property", "java.home", heap.getSystemProperties().get("java.home"));
    }
}
