#include "analysis/heap/graph/folding.h"

#include "base/text.h"

bool is_collection_class(const struct java_class *class)
{
    static const char *const bases[] = {"java.util.AbstractCollection",
                                        "java.util.AbstractMap",
                                        "java.util.Dictionary",
                                        "java.util.Collections$SynchronizedCollection",
                                        "java.util.Collections$SynchronizedMap",
                                        "java.util.Collections$UnmodifiableCollection",
                                        "java.util.Collections$UnmodifiableMap",
                                        "java.util.concurrent.ConcurrentHashMap$CollectionView",
                                        "java.util.concurrent.CopyOnWriteArrayList",
                                        "java.lang.ThreadLocal$ThreadLocalMap",
                                        "java.lang.String",
                                        "java.lang.AbstractStringBuilder",
                                        "java.io.ByteArrayOutputStream",
                                        "java.nio.Buffer",
                                        "clojure.lang.APersistentMap",
                                        "clojure.lang.APersistentSet",
                                        "clojure.lang.APersistentVector"};
    for (; class; class = class->super) {
        bool may_be = starts_with(class->name, "java.") || starts_with(class->name, "clojure.");
        for (size_t i = 0; may_be && i < COUNT_OF(bases); i++)
            if (equals(class->name, bases[i]))
                return true;
    }
    return false;
}

bool is_cell_class(const struct java_class *class)
{
    static const char *const endings[] = {"Node", "Entry", "Segment", "Bin", "Index", "Reference"};
    for (size_t i = 0; strchr(class->name, '$') && i < COUNT_OF(endings); i++)
        if (ends_with(class->name, endings[i]))
            return true;
    return equals(class->name, "java.util.concurrent.atomic.AtomicReferenceArray");
}

static bool share_package(const char *one, const char *other)
{
    const char *dot = strrchr(one, '.');
    return dot && strncmp(one, other, (size_t)(dot - one) + 1) == 0;
}

static bool holds_contents(const struct java_field *field)
{
    static const char *const names[] = {"key", "value", "val", "item", "referent"};
    for (size_t i = 0; field && i < COUNT_OF(names); i++)
        if (equals(field->name, names[i]))
            return true;
    return false;
}

bool is_inside(const struct graph_class *owner, const struct graph_class *from,
               const struct java_field *field, const struct graph_class *to)
{
    if (!owner || !from->java || !to->java)
        return false;
    if (from->is_collection && (to->is_collection || to->java->element_type))
        return true;
    if (holds_contents(field))
        return false;
    if (to->java->element_type)
        return !from->java->element_type;
    return to->is_cell && (to == from || starts_with(to->java->name, "java.util.") ||
                           share_package(owner->java->name, to->java->name));
}
