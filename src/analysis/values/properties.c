#include "analysis/values/properties.h"

#include "analysis/values/collections.h"
#include "base/text.h"
#include "vm/objects.h"

enum { MAX_DEFAULTS = 64, MAX_PROPERTY_CHARACTERS = 1 << 24 /* of them all together */ };

struct gathering {
    struct vm *vm;
    property_list properties;
    struct map names;
    size_t characters_left;
    bool failed;
};

static const char *read_text(struct gathering *gathering, addr_t object)
{
    /* Java passes over a key or a value that is no String. */
    const struct java_class *class = object_class(gathering->vm, object);
    if (class && !equals(class->name, "java.lang.String"))
        return NULL;
    struct java_string string = {0};
    bool read = object_string(gathering->vm, object, gathering->characters_left, &string);
    gathering->characters_left -= string.length;
    if (read && string.length == string.full_length)
        return java_string_to_utf8(&gathering->vm->arena, string);
    gathering->failed = true;
    return NULL;
}

static void add_table(struct gathering *gathering, addr_t table)
{
    struct arena *arena = &gathering->vm->arena;
    table_entry_list entries = {0};
    gathering->failed |= !read_table(gathering->vm, table, &entries);
    LIST_EACH (entry, &entries) {
        const char *name = read_text(gathering, entry->key);
        const char *value = read_text(gathering, entry->value);
        if (!name || !value || map_get(&gathering->names, hash_text(0, name)))
            continue;
        map_put(arena, &gathering->names, hash_text(0, name), name);
        LIST_ADD(arena, &gathering->properties, (struct property){name, value});
    }
}

property_list read_properties(struct vm *vm)
{
    if (target_facts(vm->target)->redaction) {
        warn_partial(vm->warnings, "the system properties were removed by --redact");
        return (property_list){0};
    }
    /* The field's name depends on whose class library it is. */
    const struct java_class *system = vm_find_class(vm, "java.lang.System");
    const char *field = class_field(vm, system, "props") ? "props" : "systemProperties";
    struct java_value table = static_field(vm, "java.lang.System", field);

    struct gathering gathering = {.vm = vm, .characters_left = MAX_PROPERTY_CHARACTERS};
    for (int depth = 0; value_reference(table) && depth < MAX_DEFAULTS; depth++) {
        add_table(&gathering, table.bits);
        table = inherited_field(vm, table.bits, "java.util.Properties", "defaults");
    }
    property_list properties = gathering.properties;
    if (!properties.count && vm->starting)
        warn_partial(vm->warnings, "the JVM has not set up its system properties yet");
    else if (gathering.failed || !value_is_known(&table) || table.bits)
        warn_partial(vm->warnings, "some system properties could not be read");
    return properties;
}
