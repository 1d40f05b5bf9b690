#include "analysis/code/frame_layout.h"

#include "analysis/values/locals.h"

#include <stdlib.h>

enum { MAX_PLAIN_SLOTS = 1024 }; /* of unknown use; a C function may keep megabytes in its frame */

/* What is kept in one register or slot. Several variables may share it. */
struct use {
    const char *meaning;
    bool primitive;
};

struct uses {
    struct arena *arena;
    struct map registers, slots;
};

static void add_use(struct arena *arena, struct map *uses, uint64_t key, struct use use)
{
    const struct use *earlier = map_get(uses, key);
    if (earlier)
        use.meaning = arena_format(arena, "%s, %s", earlier->meaning, use.meaning);
    map_put(arena, uses, key, arena_copy(arena, &use, sizeof use));
}

static void add_slot_use(struct uses *uses, addr_t address, struct use use)
{
    if (address % WORD_SIZE)
        use.meaning =
            arena_format(uses->arena, "%s at +%u", use.meaning, (unsigned)(address % WORD_SIZE));
    add_use(uses->arena, &uses->slots, address - address % WORD_SIZE, use);
}

static void add_value(struct uses *uses, const char *meaning, const struct java_value *value)
{
    struct use use = {meaning, value->type != JAVA_REFERENCE};
    if (value->location.kind == LOCATION_MEMORY)
        add_slot_use(uses, value->location.address, use);
    else if (value->location.kind == LOCATION_REGISTER)
        add_use(uses->arena, &uses->registers, value->location.register_number, use);
}

static void add_local(struct uses *uses, const struct local *local, const char *owner)
{
    const char *kind = local->parameter ? "parameter" : "local";
    add_value(uses, arena_format(uses->arena, "%s %s%s", kind, local->name, owner), &local->value);
    if (!local->value.virtual_object)
        return;
    LIST_EACH (member, &local->value.virtual_object->members) {
        const char *part = member->field ? member->field->name : "an element";
        add_value(uses, arena_format(uses->arena, "%s of %s%s", part, local->name, owner),
                  &member->value);
    }
}

/* The last of the frames that share a machine frame. */
static size_t outermost_of(const frame_list *frames, size_t index)
{
    while (frames->items[index].kind == FRAME_INLINED && index + 1 < frames->count)
        index++;
    return index;
}

static void add_locals(struct vm *vm, const struct thread *thread, size_t index, struct uses *uses)
{
    const struct frame *frames = thread->frames.items;
    size_t first = index, last = outermost_of(&thread->frames, index);
    while (first > 0 && frames[first - 1].kind == FRAME_INLINED)
        first--;
    for (size_t i = first; i <= last; i++) {
        const char *owner = i == index ? "" : arena_format(uses->arena, " of frame #%zu", i);
        local_list locals = frame_locals(vm, thread, i);
        LIST_EACH (local, &locals)
            add_local(uses, local, owner);
    }
}

static void add_vm_slots(struct vm *vm, const struct frame *frame, struct uses *uses)
{
    slot_meaning_list slots = {0};
    if (frame->kind != FRAME_NATIVE && frame->kind != FRAME_SIGNAL)
        vm->ops->stacks.frame_slots(vm, frame, &slots);
    LIST_EACH (slot, &slots)
        add_slot_use(uses, slot->address, (struct use){slot->meaning, false});
}

/* A call pushes it at the frame's end. Where calls push nothing, it follows the saved fp. */
static void add_return_address(struct vm *vm, const frame_list *frames, size_t index,
                               struct uses *uses)
{
    const struct frame *frame = &frames->items[index];
    addr_t slot = frame->end - WORD_SIZE, fp, value;
    if (!vm->cpu->call_pushes && packed_register(&frame->registers, vm->cpu->fp, &fp) &&
        range_holds((struct range){frame->sp, frame->end}, fp))
        slot = fp + WORD_SIZE;
    if (frame->end && index + 1 < frames->count && !map_get(&uses->slots, slot) &&
        target_read(vm->target, slot, &value, sizeof value) &&
        (value & ~target_signature_bits(vm->target)) == frame[1].pc)
        add_slot_use(uses, slot, (struct use){"return address", false});
}

static struct frame_word word_with(const struct use *use)
{
    return (struct frame_word){.meaning = use ? use->meaning : NULL,
                               .may_point = !use || !use->primitive};
}

static void list_registers(struct vm *vm, const struct frame *frame, const struct uses *uses,
                           frame_word_list *registers)
{
    for (unsigned number = 0; number < vm->cpu->register_count; number++) {
        struct frame_word word = word_with(map_get(&uses->registers, number));
        word.name = vm->cpu->register_names[number];
        word.readable = packed_register(&frame->registers, number, &word.value);
        word.vector = !(vm->cpu->general & register_bit(number));
        word.may_point &= !word.vector;
        if (word.readable)
            LIST_ADD(&vm->arena, registers, word);
    }
}

static void add_slot(struct vm *vm, const struct uses *uses, addr_t address, frame_word_list *slots)
{
    struct frame_word word = word_with(map_get(&uses->slots, address));
    word.address = address;
    word.readable = target_read(vm->target, address, &word.value, sizeof word.value);
    LIST_ADD(&vm->arena, slots, word);
}

static int compare_slots(const void *left, const void *right)
{
    const struct frame_word *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

/* An interpreter's locals, and registers that a callee saved, lie outside the frame's range. */
static void list_slots(struct vm *vm, const struct frame *frame, const struct uses *uses,
                       struct frame_layout *layout)
{
    uint64_t count = frame->sp && frame->end > frame->sp ? (frame->end - frame->sp) / WORD_SIZE : 0;
    struct range whole = {frame->sp, frame->sp + count * WORD_SIZE};
    struct range plain = {frame->sp, frame->sp + min_u64(count, MAX_PLAIN_SLOTS) * WORD_SIZE};
    layout->omitted_slots = (whole.end - plain.end) / WORD_SIZE;
    for (addr_t address = plain.start; address < plain.end; address += WORD_SIZE)
        add_slot(vm, uses, address, &layout->slots);
    for (size_t i = 0; i < uses->slots.capacity; i++) {
        const struct map_entry *entry = &uses->slots.entries[i];
        if (!entry->value || range_holds(plain, entry->key))
            continue;
        add_slot(vm, uses, entry->key, &layout->slots);
        layout->omitted_slots -= range_holds(whole, entry->key);
    }
    if (layout->slots.count)
        qsort(layout->slots.items, layout->slots.count, sizeof(struct frame_word), compare_slots);
}

struct frame_layout lay_out_frame(struct vm *vm, const struct thread *thread, size_t index)
{
    size_t outermost = outermost_of(&thread->frames, index);
    const struct frame *frame = &thread->frames.items[outermost];
    struct uses uses = {.arena = &vm->arena};
    add_vm_slots(vm, frame, &uses);
    add_return_address(vm, &thread->frames, outermost, &uses);
    add_locals(vm, thread, index, &uses);

    struct frame_layout layout = {0};
    list_registers(vm, frame, &uses, &layout.registers);
    list_slots(vm, frame, &uses, &layout);
    return layout;
}
