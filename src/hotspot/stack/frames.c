#include "hotspot/stack/frames.h"

#include "hotspot/gc/heap.h"

struct java_value hotspot_local(struct vm *vm, const struct frame *frame, uint32_t slot,
                                enum java_type type, bool dead)
{
    struct frame_context context = frame_context(frame);
    if (context.fp)
        return interpreted_local(hotspot_of(vm), frame, slot, type, dead);
    if (context.site && context.site->scopes.count)
        return compiled_local(hotspot_of(vm), frame, slot, type);
    return (struct java_value){.type = type,
                               .status = VALUE_OPTIMIZED_OUT,
                               .reason = frame->approximate ? "not at a safepoint" : NULL};
}

bool hotspot_frame_locks(struct vm *vm, const struct frame *frame, frame_lock_list *locks)
{
    struct frame_context context = frame_context(frame);
    if (context.fp)
        return interpreted_locks(hotspot_of(vm), frame, locks);
    if (context.site && context.site->scopes.count)
        return compiled_locks(hotspot_of(vm), frame, locks);
    if (frame->kind != FRAME_NATIVE_METHOD)
        return false;
    return !(frame->method->access & ACCESS_SYNCHRONIZED) ||
           (context.site && native_wrapper_lock(hotspot_of(vm), frame, locks));
}

void hotspot_frame_references(struct vm *vm, const struct frame *frame, uint32_t operands,
                              value_list *values)
{
    struct hotspot *hs = hotspot_of(vm);
    struct frame_context context = frame_context(frame);
    if (context.fp)
        interpreted_references(hs, frame, operands, values);
    else if (context.site && frame->method)
        compiled_references(hs, frame, values);
    else if (frame->kind == FRAME_STUB && frame->pc == hs->now.call_stub_return)
        call_stub_references(hs, frame, values);
}

void hotspot_frame_slots(struct vm *vm, const struct frame *frame, slot_meaning_list *slots)
{
    struct frame_context context = frame_context(frame);
    if (context.fp)
        interpreted_slots(hotspot_of(vm), frame, slots);
    else if (context.site)
        compiled_slots(hotspot_of(vm), frame, slots);
}
