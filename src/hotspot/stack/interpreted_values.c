/* The locals, monitors and other slots of an interpreted frame. */
#include "hotspot/stack/frames.h"

#include "base/limits.h"
#include "hotspot/gc/objects.h"

struct java_value interpreted_local(struct hotspot *hs, const struct frame *frame, uint32_t slot,
                                    enum java_type type, bool dead)
{
    struct frame_context context = frame_context(frame);
    struct reader reader = hotspot_reader(hs);
    addr_t locals = read_frame_pointer(&reader, context.fp, hs->layout.slots.locals);
    /* Locals run downwards, and a long or a double is in the second of its two slots. */
    uint32_t last_slot = slot + java_type_slots(type) - 1;
    addr_t address = word_at(locals, -(int64_t)last_slot);
    if (reader.failed || last_slot >= frame->method->max_locals)
        return (struct java_value){.type = type, .status = VALUE_UNREADABLE};

    struct java_value value = type == JAVA_REFERENCE
                                  ? read_reference(hs, address, context.form, context.colour)
                                  : read_primitive(hs, address, type);
    if (dead && value.status == VALUE_LIVE && !value.bits && context.dead_slots_may_be_zeroed)
        value.status = VALUE_STALE;
    return value;
}

/* The lock records lie below the fixed slots, the newest lowest. */
static bool find_lock_records(struct hotspot *hs, addr_t fp, struct range *records)
{
    struct reader reader = hotspot_reader(hs);
    int top_slot = hs->layout.slots.monitor_top;
    uint64_t size = hs->layout.lock_record_size.value;
    *records = (struct range){read_frame_pointer(&reader, fp, top_slot), word_at(fp, top_slot)};
    uint64_t length = records->end - records->start;
    return !reader.failed && size && length % size == 0 && length / size <= MAX_FRAME_LOCKS;
}

bool interpreted_locks(struct hotspot *hs, const struct frame *frame, frame_lock_list *locks)
{
    struct frame_context context = frame_context(frame);
    struct range records;
    if (!find_lock_records(hs, context.fp, &records))
        return false;
    for (addr_t record = records.end; record > records.start;) {
        record -= hs->layout.lock_record_size.value;
        struct java_value object = read_reference(hs, record + hs->layout.lock_record_object.value,
                                                  context.form, context.colour);
        if (object.bits || object.status != VALUE_LIVE)
            LIST_ADD(&hs->vm.arena, locks, (struct frame_lock){.object = object});
    }
    return true;
}

/* Operands have no types here, but all are in use: one that leads to an object is a reference. */
void interpreted_references(struct hotspot *hs, const struct frame *frame, uint32_t operands,
                            value_list *values)
{
    struct frame_context context = frame_context(frame);
    struct range records;
    if (!find_lock_records(hs, context.fp, &records))
        return;
    for (uint32_t i = 0; i < operands; i++) {
        addr_t at = word_at(records.start, -1 - (int64_t)i);
        if (at < frame->sp)
            break;
        LIST_ADD(&hs->vm.arena, values, read_reference(hs, at, context.form, context.colour));
    }
}

void interpreted_slots(struct hotspot *hs, const struct frame *frame, slot_meaning_list *slots)
{
    struct arena *arena = &hs->vm.arena;
    const struct interpreter_slots *fixed = &hs->layout.slots;
    addr_t fp = frame_context(frame).fp;
    const struct {
        int slot;
        const char *meaning;
    } meanings[] = {
        {fixed->monitor_top, "top of the monitors"},
        {fixed->bcp, "bytecode pointer"},
        {fixed->locals, "pointer to the locals"},
        {fixed->pool_cache, "constant pool cache"},
        {fixed->method_data, "profile pointer"},
        {fixed->mirror, "class mirror"},
        {fixed->method, "method"},
        {fixed->last_sp, "sp at the last call"},
        {fixed->sender_sp, "caller's sp"},
    };
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (meanings[i].slot)
            LIST_ADD(arena, slots,
                     (struct slot_meaning){word_at(fp, meanings[i].slot), meanings[i].meaning});
    LIST_ADD(arena, slots, (struct slot_meaning){fp, saved_register_text(hs, hs->vm.cpu->fp)});
    LIST_ADD(arena, slots, (struct slot_meaning){word_at(fp, 1), "return address"});

    struct range records;
    if (!find_lock_records(hs, fp, &records))
        return;
    for (addr_t at = records.start; at < records.end; at += WORD_SIZE) {
        uint64_t offset = (at - records.start) % hs->layout.lock_record_size.value;
        bool is_object = offset == hs->layout.lock_record_object.value;
        LIST_ADD(arena, slots,
                 (struct slot_meaning){at, is_object ? "locked object" : "lock record"});
    }
    struct reader reader = hotspot_reader(hs);
    addr_t lowest = frame->sp;
    if (port_of(hs)->reserves_operands)
        lowest = max_u64(lowest, read_frame_pointer(&reader, fp, fixed->last_sp));
    for (uint32_t i = 0; i < frame->method->max_stack; i++) {
        addr_t at = word_at(records.start, -1 - (int64_t)i);
        if (at >= lowest)
            LIST_ADD(arena, slots, (struct slot_meaning){at, arena_format(arena, "operand %u", i)});
    }
}
