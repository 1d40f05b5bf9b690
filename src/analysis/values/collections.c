#include "analysis/values/collections.h"

#include "base/text.h"
#include "vm/objects.h"

#define CONCURRENT_MAP "java.util.concurrent.ConcurrentHashMap"

enum { MAX_BINS = 1 << 24, MAX_RESIZES = 8 };

struct table_walk {
    struct vm *vm;
    table_entry_list *entries;
    const char *value_field;
    struct arena *scratch;
    struct map seen;
    bool failed;
};

static addr_t follow(struct table_walk *walk, struct java_value value)
{
    walk->failed |= !value_is_known(&value);
    return value_reference(value);
}

static addr_t follow_field(struct table_walk *walk, addr_t object, const char *name)
{
    return follow(walk, object_field(walk->vm, object, name));
}

static void read_chain(struct table_walk *walk, addr_t node)
{
    for (; node; node = follow_field(walk, node, "next")) {
        if (map_get(&walk->seen, node)) {
            walk->failed = true;
            return;
        }
        map_put(walk->scratch, &walk->seen, node, walk);
        /* A node that only reserves its bin has no key. */
        struct table_entry entry = {follow_field(walk, node, "key"),
                                    follow_field(walk, node, walk->value_field)};
        if (entry.key)
            LIST_ADD(&walk->vm->arena, walk->entries, entry);
    }
}

static bool count_bins(struct table_walk *walk, addr_t bins, uint32_t *count)
{
    bool read = walk->vm->ops->objects.array_length(walk->vm, bins, count) && *count <= MAX_BINS;
    walk->failed |= !read;
    return read;
}

static void read_bin(struct table_walk *walk, addr_t bins, uint32_t count, uint32_t index,
                     int resizes)
{
    struct vm *vm = walk->vm;
    addr_t node = follow(walk, vm->ops->objects.array_element(vm, bins, index));
    const struct java_class *class = object_class(vm, node);
    if (!class)
        return;
    if (equals(class->name, CONCURRENT_MAP "$TreeBin")) {
        read_chain(walk, follow_field(walk, node, "first"));
    } else if (equals(class->name, CONCURRENT_MAP "$ForwardingNode")) {
        /* In mid-resize: this bin has been split in two, in a table of twice the size. */
        addr_t grown = follow_field(walk, node, "nextTable");
        uint32_t grown_count;
        if (resizes == MAX_RESIZES || !count_bins(walk, grown, &grown_count) ||
            grown_count != 2 * count) {
            walk->failed = true;
            return;
        }
        read_bin(walk, grown, grown_count, index, resizes + 1);
        read_bin(walk, grown, grown_count, index + count, resizes + 1);
    } else {
        read_chain(walk, node);
    }
}

bool read_table(struct vm *vm, addr_t table, table_entry_list *entries)
{
    SCRATCH_ARENA(scratch);
    struct table_walk walk = {.vm = vm, .entries = entries, .scratch = &scratch};

    /* A key set wraps a ConcurrentHashMap, and so does a Properties from Java 9 on. */
    struct java_value inner = inherited_field(vm, table, "java.util.Properties", "map");
    if (!value_is_known(&inner))
        inner = inherited_field(vm, table, CONCURRENT_MAP "$CollectionView", "map");
    if (value_is_known(&inner))
        table = value_reference(inner);

    bool concurrent = class_extends(object_class(vm, table), CONCURRENT_MAP);
    walk.value_field = concurrent ? "val" : "value";
    const char *holder = concurrent ? CONCURRENT_MAP : "java.util.Hashtable";
    addr_t bins = follow(&walk, inherited_field(vm, table, holder, "table"));
    uint32_t count;
    if (!bins)
        return concurrent && !walk.failed; /* it allocates its bins on first use */
    if (count_bins(&walk, bins, &count))
        for (uint32_t index = 0; index < count; index++)
            read_bin(&walk, bins, count, index, 0);
    return !walk.failed;
}
