#include "analysis/values/locals.h"

#include "analysis/values/entry_values.h"
#include "java/conversions.h"

/* Without a table, nothing shows that a compiler gave the slot of a boolean, say, to an int. */
static struct java_value read_variable(struct vm *vm, const struct frame *frame,
                                       const struct scope *scope, const struct variable *variable)
{
    enum java_type type = java_type_of(variable->descriptor);
    struct java_value gone = {.type = type, .status = VALUE_OPTIMIZED_OUT};
    if (variable->displaced)
        return gone;
    if (!scope->point)
        return frame_slot_value(vm, frame, scope, variable->slot, type);
    struct java_value value =
        frame_slot_value(vm, frame, scope, variable->slot, java_stack_type(type));
    value.type = type;
    return java_fits(type, value.bits) ? value : gone;
}

/* The fields of a scalar-replaced object say more than a caller could. */
static bool is_dropped(const struct java_value *value)
{
    return value->status == VALUE_STALE ||
           (value->status == VALUE_OPTIMIZED_OUT && !value->virtual_object);
}

local_list frame_locals(struct vm *vm, const struct thread *thread, size_t index)
{
    const struct frame *frame = &thread->frames.items[index];
    if (!frame->method)
        return (local_list){0};
    const struct scope *scope = frame_scope(vm, frame);
    local_list locals = {.items = ARENA_ARRAY(&vm->arena, struct local, scope->variables.count),
                         .capacity = scope->variables.count};
    LIST_EACH (variable, &scope->variables) {
        struct java_value value = read_variable(vm, frame, scope, variable);
        if (variable->parameter && is_dropped(&value))
            parameter_entry_value(vm, &thread->frames, index, variable, &value);
        locals.items[locals.count++] = (struct local){variable->name, variable->descriptor,
                                                      variable->slot, variable->parameter, value};
    }
    return locals;
}
