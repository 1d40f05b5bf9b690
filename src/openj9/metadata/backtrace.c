/* A Throwable's walkback has a pc for each frame: in compiled code, or in a method's bytecode. */
#include "openj9/metadata/backtrace.h"

#include "base/text.h"
#include "openj9/code/jit.h"
#include "openj9/metadata/methods.h"
#include "vm/objects.h"

static const struct cache_key known_classes;

/* A class's bytecode follows the start of its read-only part, before that of any other. */
static const struct java_class *class_around(struct vm *vm, addr_t pc)
{
    const struct java_class *best = map_get(vm_cache(vm, &known_classes), pc);
    if (best)
        return best;
    LIST_EACH (class, vm_classes(vm))
        if (j9_class_of_java(*class)->rom <= pc &&
            (!best || j9_class_of_java(*class)->rom > j9_class_of_java(best)->rom))
            best = *class;
    if (best)
        map_put(&vm->arena, vm_cache(vm, &known_classes), pc, best);
    return best;
}

static void add_place(struct vm *vm, backtrace_list *places, const struct java_method *method,
                      int32_t bci)
{
    if (!method->hidden)
        LIST_ADD(&vm->arena, places, (struct backtrace_place){method, bci});
}

static bool add_interpreted(struct vm *vm, addr_t pc, backtrace_list *places)
{
    const struct java_class *class = class_around(vm, pc);
    method_list methods = {0};
    if (class)
        j9_methods(vm, class, &methods);
    LIST_EACH (each, &methods) {
        const struct j9_method *method = j9_method_of_java(*each);
        uint64_t offset = pc - j9_original_bytecodes(j9_of(vm), method);
        bool is_native = (*each)->access & ACCESS_NATIVE;
        /* For a native method, the VM notes the byte before where its bytecode would be. */
        if (is_native ? offset != UINT64_MAX : offset >= (*each)->code_size)
            continue;
        add_place(vm, places, *each,
                  is_native ? NO_BCI : j9_standard_bci(j9_of(vm), method, (uint32_t)offset));
        return true;
    }
    return false;
}

/* One map may serve several calls in a row, so it is looked up as the VM does. */
static bool add_compiled(struct j9 *j9, struct jit_body *body, addr_t pc, backtrace_list *places)
{
    SCRATCH_ARENA(scratch);
    const struct jit_map *map = jit_map_at(j9, body, pc - 1);
    jit_level_list levels = {0};
    if (map ? !jit_levels(j9, body, map->position, &scratch, &levels)
            : body->maps_read && !body->maps_whole)
        return false;
    if (!map) /* as in the thunk of a native method */
        add_place(&j9->vm, places, &body->method->java, NO_BCI);
    LIST_EACH (level, &levels)
        add_place(&j9->vm, places, &level->method->java, level->bci);
    return true;
}

/* The VM leaves out the Throwable's own constructors, but not those that were inlined. */
static void drop_constructors(struct vm *vm, addr_t throwable, backtrace_list *places)
{
    while (places->count && equals(places->items->method->name, "<init>") &&
           class_extends(object_class(vm, throwable), places->items->method->holder->name)) {
        places->items++;
        places->count--;
        places->capacity--;
    }
}

bool j9_backtrace(struct vm *vm, addr_t throwable, backtrace_list *places)
{
    struct java_value array = inherited_field(vm, throwable, "java.lang.Throwable", "walkback");
    const struct java_class *class = object_class(vm, value_reference(array));
    uint32_t count;
    if (!class || class->element_type != JAVA_LONG ||
        !vm->ops->objects.array_length(vm, array.bits, &count))
        return value_is_known(&array) && !array.bits;
    for (uint32_t i = 0; i < min_u64(count, MAX_BACKTRACE); i++) {
        struct java_value pc = vm->ops->objects.array_element(vm, array.bits, i);
        if (!value_is_known(&pc))
            return false;
        struct jit_body *body = pc.bits ? jit_body_at(j9_of(vm), pc.bits - 1) : NULL;
        if (pc.bits && !(body ? add_compiled(j9_of(vm), body, pc.bits, places)
                              : add_interpreted(vm, pc.bits, places)))
            return false;
    }
    drop_constructors(vm, throwable, places);
    return true;
}
