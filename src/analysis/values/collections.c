#include "analysis/values/collection_forms.h"
#include "base/text.h"
#include "vm/objects.h"

#define CONCURRENT_MAP "java.util.concurrent.ConcurrentHashMap"

enum { MAX_LOST_ELEMENTS = 1 << 12 }; /* damage can make a length up */
enum { MAX_RESIZES = 8, MAX_WRAPPERS = 16, MAX_TREE_DEPTH = 128, MAX_CELLS = 1 << 12 };

struct reading {
    struct vm *vm;
    struct collection_walk *walk;
    const struct collection_form *form;
    addr_t object;
    addr_t stands_for_null; /* as a key, or as an EnumMap's value */
    struct arena *scratch;
    struct map seen;
    uint32_t lost_elements;
};

static addr_t follow(struct reading *in, struct java_value value)
{
    in->walk->unreadable |= !value_is_known(&value) || (value.type != JAVA_REFERENCE);
    return value_reference(value);
}

static addr_t follow_field(struct reading *in, addr_t node, const char *name)
{
    return follow(in, object_field(in->vm, node, name));
}

/* A subclass of the program's may have a field of the same name. */
static struct java_value own_field(struct reading *in, const char *name)
{
    const struct java_class *class = object_class(in->vm, in->object);
    while (!starts_with(class->name, "java.util.") || !ends_with(class->name, in->form->class))
        class = class->super;
    return inherited_field(in->vm, in->object, class->name, name);
}

/* From a number, or from an AtomicInteger. Negative if it cannot be read. */
static int64_t own_number(struct reading *in, const char *name)
{
    struct java_value value = own_field(in, name);
    if (value_reference(value))
        value = object_field(in->vm, value.bits, "value");
    if (!value_is_known(&value))
        return -1;
    return value.type == JAVA_LONG ? (int64_t)value.bits : (int32_t)value.bits;
}

static uint32_t length_of(struct reading *in, addr_t array)
{
    uint32_t length = 0;
    const struct java_class *class = object_class(in->vm, array);
    in->walk->unreadable |= array && !(class && class->element_type == JAVA_REFERENCE &&
                                       in->vm->ops->objects.array_length(in->vm, array, &length));
    return length;
}

static addr_t element(struct reading *in, addr_t array, uint64_t index)
{
    struct java_value value = in->vm->ops->objects.array_element(in->vm, array, (uint32_t)index);
    in->lost_elements += !value_is_known(&value);
    return follow(in, value);
}

static void visit(struct reading *in, addr_t key, addr_t value)
{
    struct collection_walk *walk = in->walk;
    if (walk->ended)
        return;
    struct table_entry entry = {key == in->stands_for_null ? 0 : key,
                                value == in->stands_for_null ? 0 : value};
    walk->ended = !walk->visit(walk->context, entry);
    walk->count += !walk->ended;
}

/* False for one that the walk has been to. */
static bool enter(struct reading *in, addr_t node)
{
    if (!node || in->walk->ended)
        return false;
    bool is_new = !map_get(&in->seen, node);
    in->walk->changing |= !is_new;
    map_put(in->scratch, &in->seen, node, in);
    return is_new;
}

static void visit_node(struct reading *in, addr_t node)
{
    const struct collection_form *form = in->form;
    addr_t key = follow_field(in, node, form->key), value = 0;
    if (form->value) {
        /* Java 8's skip list has another name for it. */
        const struct java_class *class = object_class(in->vm, node);
        value =
            follow_field(in, node, class_field(in->vm, class, form->value) ? form->value : "value");
    }
    /* What a queue or a concurrent map cannot hold marks a node that is no member. */
    bool takes_null = form->storage != IN_QUEUE && !starts_with(form->class, "concurrent.");
    bool is_cleared = !key && in->stands_for_null;
    if (!is_cleared && (takes_null || (key && (value || !form->value))))
        visit(in, key, value);
}

static void read_chain(struct reading *in, addr_t node)
{
    for (; enter(in, node); node = follow_field(in, node, in->form->link))
        visit_node(in, node);
}

static addr_t first_node(struct reading *in, addr_t node)
{
    for (addr_t earlier; enter(in, node) && (earlier = follow_field(in, node, in->form->back));)
        node = earlier;
    in->seen = (struct map){0};
    return node;
}

static void read_bin(struct reading *in, addr_t bins, uint32_t count, uint32_t index, int resizes)
{
    addr_t node = element(in, bins, index);
    const struct java_class *class = object_class(in->vm, node);
    if (!class) {
        in->walk->unreadable |= node != 0;
        return;
    }
    if (equals(class->name, CONCURRENT_MAP "$TreeBin")) {
        read_chain(in, follow_field(in, node, "first"));
    } else if (equals(class->name, CONCURRENT_MAP "$ForwardingNode")) {
        /* In mid-resize: this bin has been split in two, in a table of twice the size. */
        addr_t grown = follow_field(in, node, "nextTable");
        if (resizes == MAX_RESIZES || length_of(in, grown) != 2 * (uint64_t)count) {
            in->walk->unreadable = true;
            return;
        }
        read_bin(in, grown, 2 * count, index, resizes + 1);
        read_bin(in, grown, 2 * count, index + count, resizes + 1);
    } else {
        read_chain(in, node);
    }
}

static void read_tree(struct reading *in, addr_t node, int depth)
{
    in->walk->changing |= node && depth == MAX_TREE_DEPTH;
    if (depth == MAX_TREE_DEPTH || !enter(in, node))
        return;
    read_tree(in, follow_field(in, node, "left"), depth + 1);
    visit_node(in, node);
    read_tree(in, follow_field(in, node, "right"), depth + 1);
}

/* The second field of an immutable pair holds a marker, a plain Object, when it has one item. */
static addr_t second_item(struct reading *in)
{
    addr_t item = in->form->value ? follow(in, own_field(in, in->form->value)) : 0;
    const struct java_class *class = object_class(in->vm, item);
    bool is_marker =
        class && !class->super &&
        item == value_reference(static_field(in->vm, "java.util.ImmutableCollections", "EMPTY"));
    return is_marker ? 0 : item;
}

static void read_fields(struct reading *in)
{
    const struct collection_form *form = in->form;
    if (!form->key)
        return;
    bool is_map = form->kind == COLLECTION_OF_ENTRIES;
    visit(in, follow(in, own_field(in, form->key)),
          is_map ? follow(in, own_field(in, form->value)) : 0);
    if (!is_map && second_item(in))
        visit(in, second_item(in), 0);
}

static int64_t concurrent_map_size(struct reading *in)
{
    struct java_value base = own_field(in, in->form->size);
    addr_t cells = follow(in, own_field(in, "counterCells"));
    uint64_t size = base.bits;
    for (uint32_t i = 0, count = length_of(in, cells); i < min_u64(count, MAX_CELLS); i++) {
        addr_t cell = element(in, cells, i);
        struct java_value part =
            cell ? object_field(in->vm, cell, "value") : (struct java_value){0};
        in->walk->unreadable |= !value_is_known(&part);
        size += part.bits;
    }
    return value_is_known(&base) ? (int64_t)size : -1;
}

static int64_t size_of(struct reading *in)
{
    const struct collection_form *form = in->form;
    if (equals(form->class, "concurrent.ConcurrentHashMap"))
        return concurrent_map_size(in);
    if (form->size)
        return own_number(in, form->size);
    if (form->storage == IN_FIELDS)
        return !form->key ? 0 : form->kind == COLLECTION_OF_ITEMS && second_item(in) ? 2 : 1;
    struct java_value start = own_field(in, form->start);
    if (form->storage == IN_ENUM_ORDER)
        return value_is_known(&start) ? __builtin_popcountll(start.bits) : -1;
    if (form->storage != IN_ARRAY && form->storage != IN_RING)
        return -1;
    int64_t length = length_of(in, follow(in, start));
    if (form->storage == IN_ARRAY || !length)
        return length;
    int64_t head = own_number(in, form->link), tail = own_number(in, form->end);
    return head < 0 || tail < 0 ? -1 : (tail - head + length) % length;
}

static void read_array(struct reading *in, addr_t array)
{
    enum storage storage = in->form->storage;
    uint64_t length = length_of(in, array);
    int64_t count = storage == IN_SLOTS || storage == IN_BINS ? (int64_t)length : size_of(in);
    int64_t first = storage == IN_RING ? own_number(in, in->form->link) : 0;
    bool has_pairs = storage == IN_SLOTS && in->form->kind == COLLECTION_OF_ENTRIES;
    in->walk->unreadable |= count < 0 || first < 0;
    for (uint64_t i = 0; i + has_pairs < min_u64((uint64_t)count, length) && !in->walk->ended &&
                         in->lost_elements < MAX_LOST_ELEMENTS;
         i += 1 + has_pairs) {
        if (storage == IN_BINS) {
            read_bin(in, array, (uint32_t)length, (uint32_t)i, 0);
            continue;
        }
        addr_t key = element(in, array, ((uint64_t)first + i) % length);
        if (key || storage != IN_SLOTS)
            visit(in, key, has_pairs ? element(in, array, i + 1) : 0);
    }
}

static void read_in_enum_order(struct reading *in)
{
    struct java_value start = own_field(in, in->form->start);
    addr_t constants = follow(in, own_field(in, in->form->link));
    bool is_map = in->form->kind == COLLECTION_OF_ENTRIES;
    uint64_t count =
        min_u64(length_of(in, constants), is_map ? length_of(in, follow(in, start)) : 64);
    for (uint64_t i = 0; i < count; i++) {
        addr_t value = is_map ? element(in, start.bits, i) : 0;
        if (is_map ? value != 0 : start.bits >> i & 1)
            visit(in, element(in, constants, i), value);
    }
}

/* Goes through wrappers to the collection that has the contents. */
static bool open_collection(struct reading *in)
{
    for (int depth = 0; depth < MAX_WRAPPERS; depth++) {
        in->form = collection_form(in->vm, object_class(in->vm, in->object));
        if (!in->form || in->form->storage != IN_OTHER)
            return in->form;
        in->object = follow(in, own_field(in, in->form->start));
    }
    return false;
}

static addr_t null_marker(struct reading *in)
{
    const char *class = in->form->class;
    const char *name = equals(class, "EnumMap") ? "NULL"
                       : equals(class, "WeakHashMap") || equals(class, "IdentityHashMap")
                           ? "NULL_KEY"
                           : NULL;
    return name ? follow(in, own_field(in, name)) : 0;
}

void walk_collection(struct vm *vm, addr_t object, struct collection_walk *walk)
{
    SCRATCH_ARENA(scratch);
    struct reading in = {.vm = vm, .walk = walk, .object = object, .scratch = &scratch};
    if (!open_collection(&in)) {
        walk->unknown = !in.form && object_class(vm, in.object);
        walk->unreadable = true;
        return;
    }
    in.stands_for_null = null_marker(&in);
    enum storage storage = in.form->storage;
    if (storage == IN_FIELDS || storage == IN_ENUM_ORDER) {
        (storage == IN_FIELDS ? read_fields : read_in_enum_order)(&in);
        return;
    }
    addr_t start = follow(&in, own_field(&in, in.form->start));
    /* A skip list's head is an index above its first node. */
    if (start && storage == IN_QUEUE && in.form->value)
        start = follow_field(&in, start, "node");
    if (in.form->back)
        start = first_node(&in, start);
    if (storage == IN_TREE)
        read_tree(&in, start, 0);
    else if (storage == IN_CHAIN || storage == IN_QUEUE)
        read_chain(&in, start);
    else
        read_array(&in, start);
}

enum collection_kind collection_kind(struct vm *vm, const struct java_class *class)
{
    const struct collection_form *form = collection_form(vm, class);
    return form ? form->kind : NO_COLLECTION;
}

int64_t collection_size(struct vm *vm, addr_t object)
{
    struct collection_walk walk = {0};
    struct reading in = {.vm = vm, .walk = &walk, .object = object};
    int64_t size = open_collection(&in) ? size_of(&in) : -1;
    return walk.unreadable || size < 0 ? -1 : size;
}

struct gathering {
    struct arena *arena;
    table_entry_list *entries;
};

static bool gather(void *context, struct table_entry entry)
{
    const struct gathering *into = context;
    LIST_ADD(into->arena, into->entries, entry);
    return true;
}

bool read_table(struct vm *vm, addr_t table, table_entry_list *entries)
{
    struct collection_walk walk = {.visit = gather,
                                   .context = &(struct gathering){&vm->arena, entries}};
    walk_collection(vm, table, &walk);
    return !walk.unreadable && !walk.changing;
}
