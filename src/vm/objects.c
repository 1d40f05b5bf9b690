#include "vm/objects.h"

#include "base/limits.h"
#include "base/text.h"

enum { MAX_THREAD_NAME = 4096, CODER_LATIN1 = 0 };

const struct java_class *vm_find_class(struct vm *vm, const char *name)
{
    LIST_EACH (class, vm_classes(vm))
        if (equals((*class)->name, name))
            return *class;
    return NULL;
}

bool class_extends(const struct java_class *class, const char *name)
{
    for (int depth = 0; class && depth < MAX_CLASS_DEPTH; class = class->super, depth++)
        if (equals(class->name, name))
            return true;
    return false;
}

const struct java_field *class_field(struct vm *vm, const struct java_class *class,
                                     const char *name)
{
    for (int depth = 0; class && depth < MAX_CLASS_DEPTH; class = class->super, depth++) {
        const field_list *fields = vm_fields(vm, class);
        if (!fields)
            return NULL;
        LIST_EACH (field, fields)
            if (field->name[0] == name[0] && equals(field->name, name))
                return field;
    }
    return NULL;
}

bool instance_fields(struct vm *vm, struct arena *arena, const struct java_class *class,
                     field_pointer_list *list)
{
    class_list lineage = {0};
    for (; class && lineage.count < MAX_CLASS_DEPTH; class = class->super)
        LIST_ADD(arena, &lineage, class);
    for (size_t i = lineage.count; i-- > 0;) {
        const field_list *fields = vm_fields(vm, lineage.items[i]);
        if (!fields)
            return false;
        LIST_EACH (field, fields)
            if (!(field->access & ACCESS_STATIC) && !field->injected)
                LIST_ADD(arena, list, field);
    }
    return !class;
}

const struct java_class *object_class(struct vm *vm, addr_t object)
{
    return object ? vm->ops->objects.class_of(vm, object) : NULL;
}

static struct java_value read_field(struct vm *vm, addr_t object, const struct java_field *field)
{
    if (!field || (!object && !(field->access & ACCESS_STATIC)))
        return (struct java_value){.type = JAVA_REFERENCE, .status = VALUE_UNREADABLE};
    return vm->ops->objects.field_value(vm, object, field);
}

struct java_value object_field(struct vm *vm, addr_t object, const char *name)
{
    return read_field(vm, object, class_field(vm, object_class(vm, object), name));
}

struct java_value inherited_field(struct vm *vm, addr_t object, const char *class_name,
                                  const char *name)
{
    const struct java_class *class = object_class(vm, object);
    for (int depth = 0; class && depth < MAX_CLASS_DEPTH; class = class->super, depth++)
        if (equals(class->name, class_name))
            return read_field(vm, object, class_field(vm, class, name));
    return read_field(vm, object, NULL);
}

struct java_value static_field(struct vm *vm, const char *class_name, const char *name)
{
    return read_field(vm, 0, class_field(vm, vm_find_class(vm, class_name), name));
}

addr_t value_reference(struct java_value value)
{
    return value.type == JAVA_REFERENCE && value_is_known(&value) ? value.bits : 0;
}

addr_t object_reference(struct vm *vm, addr_t object, const char *name)
{
    return value_reference(object_field(vm, object, name));
}

/* Reads the start of an array that holds `length` characters, of one byte each or of two. */
static bool read_characters(struct vm *vm, addr_t array, bool latin1, size_t length, size_t limit,
                            struct java_string *string)
{
    size_t count = min_u64(length, limit);
    uint16_t *units = ARENA_ARRAY(&vm->arena, uint16_t, count);
    if (count && !vm->ops->objects.array_bytes(vm, array, 0, units, latin1 ? count : 2 * count))
        return false;
    /* Widening from the end never overwrites a byte that is still needed. */
    for (size_t i = count; latin1 && i-- > 0;)
        units[i] = ((const uint8_t *)units)[i];
    *string = (struct java_string){.units = units, .length = count, .full_length = length};
    return true;
}

/* The bytes that a byte[] or a char[] holds. */
static bool character_array_size(struct vm *vm, addr_t array, uint64_t *size)
{
    const struct java_class *class = object_class(vm, array);
    uint32_t length;
    if (!class || (class->element_type != JAVA_BYTE && class->element_type != JAVA_CHAR) ||
        !vm->ops->objects.array_length(vm, array, &length))
        return false;
    *size = (uint64_t)length * java_primitive_size(class->element_type);
    return true;
}

/* A String that has a `count` packs two characters to a char when this switch is on. */
static bool counted_strings_are_compact(struct vm *vm, const struct java_class *string_class)
{
    const struct java_field *field = class_field(vm, string_class, "COMPACT_STRINGS");
    if (!field)
        field = class_field(vm, string_class, "enableCompression");
    struct java_value enabled = read_field(vm, 0, field);
    return value_is_known(&enabled) && (uint8_t)enabled.bits;
}

bool object_string(struct vm *vm, addr_t object, size_t limit, struct java_string *string)
{
    const struct java_class *class = object_class(vm, object);
    if (!class || !equals(class->name, "java.lang.String"))
        return false;
    addr_t array = value_reference(read_field(vm, object, class_field(vm, class, "value")));
    uint64_t size;
    if (!character_array_size(vm, array, &size))
        return false;

    bool latin1 = false;
    uint64_t length = size / 2;
    const struct java_field *field;
    if ((field = class_field(vm, class, "coder"))) {
        struct java_value coder = read_field(vm, object, field);
        if (!value_is_known(&coder))
            return false;
        latin1 = (uint8_t)coder.bits == CODER_LATIN1;
        length = latin1 ? size : size / 2;
    } else if ((field = class_field(vm, class, "count"))) {
        /* The sign bit marks a string that is not packed. */
        struct java_value count = read_field(vm, object, field);
        latin1 = (int32_t)count.bits >= 0 && counted_strings_are_compact(vm, class);
        length = count.bits & INT32_MAX;
        if (!value_is_known(&count) || length > (latin1 ? size : size / 2))
            return false;
    }
    return read_characters(vm, array, latin1, length, limit, string);
}

static const char *marked_if_cut(struct vm *vm, struct java_string string)
{
    const char *text = java_string_to_utf8(&vm->arena, string);
    return string.length < string.full_length ? arena_format(&vm->arena, "%s...", text) : text;
}

const char *object_text(struct vm *vm, addr_t object, size_t limit)
{
    struct java_string string;
    return object_string(vm, object, limit, &string) ? marked_if_cut(vm, string) : NULL;
}

const char *thread_object_name(struct vm *vm, addr_t object)
{
    addr_t name = value_reference(inherited_field(vm, object, "java.lang.Thread", "name"));
    const struct java_class *class = object_class(vm, name);
    if (!class || class->element_type != JAVA_CHAR)
        return object_text(vm, name, MAX_THREAD_NAME);

    /* Early updates of Java 8 keep the name as a char[]. */
    uint64_t size;
    struct java_string string;
    if (!character_array_size(vm, name, &size) ||
        !read_characters(vm, name, false, size / 2, MAX_THREAD_NAME, &string))
        return NULL;
    return marked_if_cut(vm, string);
}
