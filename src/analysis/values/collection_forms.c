#include "analysis/values/collection_forms.h"

#include "base/limits.h"
#include "base/text.h"
#include "vm/objects.h"

#define ITEMS COLLECTION_OF_ITEMS
#define ENTRIES COLLECTION_OF_ENTRIES

/* A row counts only where its class has the `start`: a Properties has no map before Java 9. */
static const struct collection_form forms[] = {
    {"ArrayList", ITEMS, IN_ARRAY, .start = "elementData", .size = "size"},
    {"Vector", ITEMS, IN_ARRAY, .start = "elementData", .size = "elementCount"},
    {"Arrays$ArrayList", ITEMS, IN_ARRAY, .start = "a"},
    {"PriorityQueue", ITEMS, IN_ARRAY, .start = "queue", .size = "size"},
    {"ImmutableCollections$ListN", ITEMS, IN_ARRAY, .start = "elements"},
    {"concurrent.CopyOnWriteArrayList", ITEMS, IN_ARRAY, .start = "array"},
    {"concurrent.PriorityBlockingQueue", ITEMS, IN_ARRAY, .start = "queue", .size = "size"},
    {"concurrent.ScheduledThreadPoolExecutor$DelayedWorkQueue", ITEMS, IN_ARRAY, .start = "queue",
     .size = "size"},
    {"ArrayDeque", ITEMS, IN_RING, .start = "elements", .link = "head", .end = "tail"},
    {"concurrent.ArrayBlockingQueue", ITEMS, IN_RING, "items", "count", .link = "takeIndex"},
    {"ImmutableCollections$SetN", ITEMS, IN_SLOTS, .start = "elements", .size = "size"},
    {"ImmutableCollections$MapN", ENTRIES, IN_SLOTS, .start = "table", .size = "size"},
    {"IdentityHashMap", ENTRIES, IN_SLOTS, .start = "table", .size = "size"},
    {"LinkedList", ITEMS, IN_CHAIN, "first", "size", "next", .key = "item"},
    {"LinkedHashMap", ENTRIES, IN_CHAIN, "head", "size", "after", "key", .value = "value"},
    {"concurrent.LinkedBlockingDeque", ITEMS, IN_CHAIN, "first", "count", "next", .key = "item"},
    {"concurrent.LinkedBlockingQueue", ITEMS, IN_QUEUE, "head", "count", "next", .key = "item"},
    {"concurrent.ConcurrentLinkedQueue", ITEMS, IN_QUEUE, "head", NULL, "next", .key = "item"},
    {"concurrent.ConcurrentLinkedDeque", ITEMS, IN_QUEUE, "head", NULL, "next", .key = "item",
     .back = "prev"},
    {"concurrent.ConcurrentSkipListMap", ENTRIES, IN_QUEUE, "head", NULL, "next", "key",
     .value = "val"},
    {"HashMap", ENTRIES, IN_BINS, "table", "size", "next", "key", .value = "value"},
    {"Properties", ENTRIES, IN_OTHER, .start = "map"},
    {"Hashtable", ENTRIES, IN_BINS, "table", "count", "next", "key", .value = "value"},
    {"WeakHashMap", ENTRIES, IN_BINS, "table", NULL, "next", "referent", .value = "value"},
    {"concurrent.ConcurrentHashMap", ENTRIES, IN_BINS, "table", "baseCount", "next", "key",
     .value = "val"},
    {"TreeMap", ENTRIES, IN_TREE, "root", "size", .key = "key", .value = "value"},
    {"ImmutableCollections$List12", ITEMS, IN_FIELDS, .key = "e0", .value = "e1"},
    {"ImmutableCollections$Set12", ITEMS, IN_FIELDS, .key = "e0", .value = "e1"},
    {"ImmutableCollections$Map1", ENTRIES, IN_FIELDS, .key = "k0", .value = "v0"},
    {"Collections$SingletonList", ITEMS, IN_FIELDS, .key = "element"},
    {"Collections$SingletonSet", ITEMS, IN_FIELDS, .key = "element"},
    {"Collections$SingletonMap", ENTRIES, IN_FIELDS, .key = "k", .value = "v"},
    {"Collections$EmptyList", ITEMS, .storage = IN_FIELDS},
    {"Collections$EmptySet", ITEMS, .storage = IN_FIELDS},
    {"Collections$EmptyMap", ENTRIES, .storage = IN_FIELDS},
    {"EnumMap", ENTRIES, IN_ENUM_ORDER, "vals", "size", .link = "keyUniverse"},
    {"RegularEnumSet", ITEMS, IN_ENUM_ORDER, "elements", .link = "universe"},
    {"HashSet", ITEMS, IN_OTHER, .start = "map"},
    {"TreeSet", ITEMS, IN_OTHER, .start = "m"},
    {"Collections$SetFromMap", ITEMS, IN_OTHER, .start = "m"},
    {"Collections$UnmodifiableCollection", ITEMS, IN_OTHER, .start = "c"},
    {"Collections$SynchronizedCollection", ITEMS, IN_OTHER, .start = "c"},
    {"Collections$CheckedCollection", ITEMS, IN_OTHER, .start = "c"},
    {"Collections$UnmodifiableMap", ENTRIES, IN_OTHER, .start = "m"},
    {"Collections$SynchronizedMap", ENTRIES, IN_OTHER, .start = "m"},
    {"Collections$CheckedMap", ENTRIES, IN_OTHER, .start = "m"},
    {"concurrent.ConcurrentHashMap$KeySetView", ITEMS, IN_OTHER, .start = "map"},
    {"concurrent.ConcurrentSkipListSet", ITEMS, IN_OTHER, .start = "m"},
    {"concurrent.CopyOnWriteArraySet", ITEMS, IN_OTHER, .start = "al"},
    {"concurrent.DelayQueue", ITEMS, IN_OTHER, .start = "q"},
};

static const struct cache_key known_forms;

static const struct collection_form *find_form(struct vm *vm, const struct java_class *class)
{
    static const char package[] = "java.util.";
    for (int depth = 0; class && depth < MAX_CLASS_DEPTH; class = class->super, depth++)
        for (size_t i = 0; i < COUNT_OF(forms) && starts_with(class->name, package); i++)
            if (equals(class->name + strlen(package), forms[i].class) &&
                (!forms[i].start || class_field(vm, class, forms[i].start)))
                return &forms[i];
    return NULL;
}

const struct collection_form *collection_form(struct vm *vm, const struct java_class *class)
{
    static const struct collection_form none;
    if (!class)
        return NULL;
    const struct collection_form *form = map_get(vm_cache(vm, &known_forms), class->address);
    if (!form) {
        form = find_form(vm, class) ?: &none;
        map_put(&vm->arena, vm_cache(vm, &known_forms), class->address, form);
    }
    return form == &none ? NULL : form;
}
