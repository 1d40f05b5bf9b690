/* A Throwable's backtrace is a list of chunks, each an array of parallel arrays. */
#include "hotspot/metadata/backtrace.h"

#include "hotspot/metadata/methods.h"
#include "vm/objects.h"

/* A place has the bci above a version of its class. After a redefinition, lines are left out. */
enum { CHUNK_METHODS, CHUNK_PLACES, CHUNK_MIRRORS, BCI_SHIFT = 16 };

static struct java_value element(struct vm *vm, addr_t array, uint32_t index)
{
    const struct java_class *class = object_class(vm, array);
    uint32_t length;
    return class && class->element_type && vm->ops->objects.array_length(vm, array, &length) &&
                   index < length
               ? vm->ops->objects.array_element(vm, array, index)
               : (struct java_value){.status = VALUE_UNREADABLE};
}

static const struct java_method *numbered_method(struct hotspot *hs, addr_t mirror, uint16_t number)
{
    const struct java_class *class = hs->vm.ops->objects.mirrored_class(&hs->vm, mirror);
    struct reader reader = hotspot_reader(hs);
    method_list methods = {0};
    if (class)
        hotspot_methods(&hs->vm, class, &methods);
    LIST_EACH (method, &methods)
        if (read_field(&reader, method_of(*method)->body.start, hs->layout.const_number) ==
                number &&
            !reader.failed)
            return *method;
    return NULL;
}

static bool add_chunk(struct hotspot *hs, addr_t chunk, backtrace_list *places)
{
    struct vm *vm = &hs->vm;
    addr_t numbers = value_reference(element(vm, chunk, CHUNK_METHODS));
    addr_t bcis = value_reference(element(vm, chunk, CHUNK_PLACES));
    addr_t mirrors = value_reference(element(vm, chunk, CHUNK_MIRRORS));
    uint32_t count;
    if (!mirrors || !vm->ops->objects.array_length(vm, mirrors, &count))
        return false;
    for (uint32_t i = 0; i < count && places->count < MAX_BACKTRACE; i++) {
        struct java_value mirror = element(vm, mirrors, i), number = element(vm, numbers, i),
                          place = element(vm, bcis, i);
        if (value_is_known(&mirror) && !mirror.bits)
            break;
        const struct java_method *method =
            numbered_method(hs, value_reference(mirror), (uint16_t)number.bits);
        if (!method || !value_is_known(&number) || !value_is_known(&place))
            return false;
        bool was_redefined = (uint32_t)object_field(vm, mirror.bits, "classRedefinedCount").bits;
        LIST_ADD(
            &vm->arena, places,
            (struct backtrace_place){
                method, was_redefined ? NO_BCI : (int32_t)((uint32_t)place.bits >> BCI_SHIFT)});
    }
    return true;
}

bool hotspot_backtrace(struct vm *vm, addr_t throwable, backtrace_list *places)
{
    struct hotspot *hs = hotspot_of(vm);
    uint32_t next = hs->layout.release >= 19 ? 5 : 4;
    struct java_value chunk = inherited_field(vm, throwable, "java.lang.Throwable", "backtrace");
    for (size_t i = 0; value_reference(chunk) && i < MAX_BACKTRACE; i++) {
        if (!add_chunk(hs, chunk.bits, places))
            return false;
        chunk = element(vm, chunk.bits, next);
    }
    return value_is_known(&chunk);
}
