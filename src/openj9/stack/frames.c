#include "openj9/stack/frames.h"

#include "openj9/code/parameters.h"
#include "openj9/cpu/linkage.h"
#include "openj9/gc/objects.h"
#include "openj9/stack/monitors.h"

/* Kept in a frame's vm_words. */
struct notes {
    addr_t base, arguments;
    uint32_t stack;
    int16_t site;
    bool compiled : 1, top : 1, outdated : 1;
    bool unmapped : 1; /* no map says what the compiled frame's slots hold at this pc */
    bool called_by_compiled : 1;
};

_Static_assert(sizeof(struct notes) <= sizeof((struct frame){0}.vm_words), "notes must fit");

static struct notes notes_of(const struct frame *frame)
{
    struct notes notes;
    memcpy(&notes, frame->vm_words, sizeof notes);
    return notes;
}

static void add_frame(struct walk *walk, const struct java_frame *java, enum frame_kind kind,
                      const struct jit_level *level, struct notes notes)
{
    struct frame *frame = walk_add_frame(walk, kind);
    frame->method = &level->method->java;
    frame->bci = kind == FRAME_NATIVE_METHOD ? NO_BCI : level->bci;
    frame->sp = java->sp;
    frame->end = max_u64(java->base, java->arguments) + WORD_SIZE;
    frame->tier = java->body ? java->body->tier : NULL;
    frame->deoptimized = java->decompiled;
    frame->outdated = notes.outdated;
    frame->approximate = kind != FRAME_NATIVE_METHOD && (java->inexact || notes.outdated);
    notes.site = (int16_t)level->site;
    memcpy(frame->vm_words, &notes, sizeof notes);
}

static void add_compiled_frames(struct j9 *j9, struct walk *walk, struct java_frame java,
                                addr_t thread, struct notes notes)
{
    walk->registers = java.registers;
    register_set(&walk->registers, walk->cpu->pc, java.pc);
    register_set(&walk->registers, walk->cpu->sp, java.sp);
    if (thread && !java.interrupted)
        register_set(&walk->registers, THREAD_REGISTER, thread);

    addr_t pc = java.pc - !java.interrupted;
    const struct jit_map *map = java.unbuilt ? NULL : jit_map_at(j9, java.body, pc);
    notes.unmapped = !map || java.interrupted || java.inexact;
    /* An instruction that may fault has a map of its own. */
    bool own_map = map && java.interrupted && java.body->warm.start + map->offset == pc;
    java.inexact = !map || (notes.unmapped && !own_map);
    jit_level_list levels = {0};
    if (map ? !jit_levels(j9, java.body, map->position, walk->scratch, &levels)
            : java.body->maps_read && !java.body->maps_whole) {
        walk_incomplete(walk, "the compiler's record of what it inlined into %s.%s is damaged",
                        java.method->java.holder->name, java.method->java.name);
        levels.count = 0;
    }
    if (!levels.count)
        LIST_ADD(walk->scratch, &levels, (struct jit_level){java.method, NO_BCI, NO_SITE});
    LIST_EACH (level, &levels) {
        add_frame(walk, &java, level->site == NO_SITE ? java.kind : FRAME_INLINED, level, notes);
        notes.top = false;
    }
}

void j9_add_frames(struct j9 *j9, struct walk *walk, const struct java_frame *java,
                   const struct frame_context *context)
{
    struct notes notes = {.base = java->base,
                          .arguments = java->arguments,
                          .stack = (uint32_t)context->stack,
                          .compiled = java->body,
                          .called_by_compiled = java->called_by_compiled,
                          .top = context->top,
                          .outdated = context->outdated};
    walk->interrupted = java->interrupted;
    walk->registers.known = 0;
    if (java->body)
        add_compiled_frames(j9, walk, *java, context->thread, notes);
    else
        add_frame(walk, java, java->kind, &(struct jit_level){java->method, java->bci, NO_SITE},
                  notes);
}

/* The compiler may have put the object in one of the frames below. */
static struct java_value read_slot(struct j9 *j9, const struct notes *notes, addr_t address,
                                   enum java_type type)
{
    addr_t object = type == JAVA_REFERENCE ? j9_word(j9, address, 0) : 0;
    if (range_holds(j9->now.stacks.items[notes->stack].range, object))
        map_put(&j9->vm.arena, &j9->now.stack_objects, object, j9);
    return j9_word_value(j9, address, type);
}

static struct java_value stale_value(struct j9 *j9, addr_t address, enum java_type type)
{
    struct java_value value = j9_word_value(j9, address, type == JAVA_REFERENCE ? JAVA_LONG : type);
    value.type = type;
    if (value.status == VALUE_LIVE)
        value.status = VALUE_STALE;
    return value;
}

/* Slots go down from the first, and a long or a double is in the lower of its two. */
static addr_t slot_address(addr_t arguments, uint32_t slot, enum java_type type)
{
    return arguments - (addr_t)(slot + java_type_slots(type) - 1) * WORD_SIZE;
}

struct compiled {
    struct jit_body *body;
    const struct jit_map *map; /* NULL when none describes the frame as it stands */
};

static struct compiled compiled_of(struct j9 *j9, const struct frame *frame)
{
    struct compiled compiled = {.body = jit_body_at(j9, frame_lookup_pc(frame))};
    if (compiled.body && !notes_of(frame).unmapped)
        compiled.map = jit_map_at(j9, compiled.body, frame_lookup_pc(frame));
    return compiled;
}

static addr_t mapped_slot_address(const struct jit_body *body, addr_t base, uint32_t index)
{
    return index < body->parameter_slots
               ? base + body->parameter_base + (addr_t)index * WORD_SIZE
               : base + body->local_base + (addr_t)(index - body->parameter_slots) * WORD_SIZE;
}

/* The last bit of a set is a flag. */
static uint32_t mapped_slot_count(const struct jit_body *body)
{
    return body->format.slot_bytes ? body->format.slot_bytes * 8U - 1 : 0;
}

static bool collector_updates(const struct compiled *compiled, addr_t base, addr_t home)
{
    if (!compiled->map)
        return false;
    uint64_t index = (home - mapped_slot_address(compiled->body, base, 0)) / WORD_SIZE;
    return index < compiled->body->parameter_slots && index < mapped_slot_count(compiled->body) &&
           slot_set_has(compiled->map->references, (uint32_t)index);
}

/*
 * The maps name no variables, so only a parameter has a known place: its home above the return
 * address. A reference is there if the collector looks after it. A primitive is if the caller put
 * it there, as the interpreter does with all of them.
 */
static struct java_value compiled_local(struct j9 *j9, const struct frame *frame, uint32_t slot,
                                        enum java_type type, bool dead)
{
    struct notes notes = notes_of(frame);
    const struct j9_method *method = j9_method_of_java(frame->method);
    struct java_value gone = {.type = type, .status = VALUE_OPTIMIZED_OUT};
    const struct parameter *parameter = notes.site == NO_SITE && !notes.outdated
                                            ? unchanging_parameter(j9, method, slot, type)
                                            : NULL;
    if (!parameter)
        return gone;
    addr_t home = slot_address(notes.base + (addr_t)method->argument_slots * WORD_SIZE, slot, type);
    struct compiled compiled = compiled_of(j9, frame);
    /* Code that is entered in mid-loop starts by clearing the references that are dead there. */
    bool at_home =
        type == JAVA_REFERENCE
            ? collector_updates(&compiled, notes.base, home) && (!dead || j9_word(j9, home, 0))
            : !parameter->in_register || is_interpreter_return(j9, j9_word(j9, notes.base, 0));
    return at_home ? read_slot(j9, &notes, home, type) : gone;
}

struct java_value j9_local(struct vm *vm, const struct frame *frame, uint32_t slot,
                           enum java_type type, bool dead)
{
    struct j9 *j9 = j9_of(vm);
    struct notes notes = notes_of(frame);
    if (notes.compiled)
        return compiled_local(j9, frame, slot, type, dead);
    if (!notes.arguments || slot + java_type_slots(type) > frame->method->max_locals)
        return (struct java_value){.type = type, .status = VALUE_OPTIMIZED_OUT};
    addr_t address = slot_address(notes.arguments, slot, type);
    /*
     * The collector updates only the references that the method will read again, and decompilation
     * restores only the values that it will.
     */
    bool abandoned = dead && (j9->now.stacks.items[notes.stack].decompiled ||
                              (type == JAVA_REFERENCE && j9_word(j9, address, 0)));
    return abandoned || frame->approximate ? stale_value(j9, address, type)
                                           : read_slot(j9, &notes, address, type);
}

static void add_lock(struct j9 *j9, struct java_value object, frame_lock_list *locks)
{
    if (object.status != VALUE_LIVE || object.bits)
        LIST_ADD(&j9->vm.arena, locks, (struct frame_lock){.object = object});
}

static bool add_recorded_locks(struct j9 *j9, const struct notes *notes, frame_lock_list *locks)
{
    address_list slots;
    bool whole =
        j9_entered_monitors(j9, &j9->now.stacks.items[notes->stack], notes->arguments, &slots);
    while (slots.count)
        add_lock(j9, read_slot(j9, notes, slots.items[--slots.count], JAVA_REFERENCE), locks);
    return whole;
}

static bool add_compiled_locks(struct j9 *j9, const struct frame *frame, frame_lock_list *locks)
{
    struct notes notes = notes_of(frame);
    struct compiled compiled = compiled_of(j9, frame);
    if (!compiled.body)
        return false;
    const uint8_t *own = jit_monitor_slots(j9, compiled.body, notes.site);
    for (uint32_t index = mapped_slot_count(compiled.body); index-- > 0;) {
        if (!slot_set_has(own, index))
            continue;
        if (!compiled.map)
            return false;
        addr_t address = mapped_slot_address(compiled.body, notes.base, index);
        if (slot_set_has(compiled.map->monitors, index))
            add_lock(j9, read_slot(j9, &notes, address, JAVA_REFERENCE), locks);
    }
    return true;
}

/* A synchronized native method locks its receiver or its class. */
static struct java_value method_lock(struct j9 *j9, const struct frame *frame,
                                     const struct notes *notes)
{
    if (frame->kind == FRAME_INTERPRETED)
        return read_slot(j9, notes, notes->base + WORD_SIZE, JAVA_REFERENCE);
    if (frame->method->access & ACCESS_STATIC)
        return j9_word_value(j9, frame->method->holder->address + j9->layout.class_object,
                             JAVA_REFERENCE);
    return j9_local(&j9->vm, frame, 0, JAVA_REFERENCE, false);
}

bool j9_frame_locks(struct vm *vm, const struct frame *frame, frame_lock_list *locks)
{
    struct j9 *j9 = j9_of(vm);
    struct notes notes = notes_of(frame);
    if (notes.outdated)
        return false;
    size_t before = locks->count;
    if (frame->method->access & ACCESS_SYNCHRONIZED && !notes.compiled)
        add_lock(j9, method_lock(j9, frame, &notes), locks);
    if (frame->kind == FRAME_NATIVE_METHOD && !notes.compiled)
        return true;
    bool known = notes.compiled ? add_compiled_locks(j9, frame, locks)
                                : add_recorded_locks(j9, &notes, locks);
    if (frame->kind == FRAME_COMPILED && j9_forgot_monitors(j9, frame, locks->count - before))
        known = false;

    /* A monitor is recorded once it has been entered. */
    addr_t entering = notes.top ? j9->now.stacks.items[notes.stack].entering : 0;
    for (size_t i = before; i < locks->count; i++)
        if (locks->items[i].object.bits == entering)
            entering = 0;
    add_lock(j9, j9_reference(j9, entering, (struct value_location){0}), locks);
    return known;
}

/*
 * Below an interpreted frame's record are its operands, and below a native method's its first local
 * references. They have no types, but all are in use: one that leads to an object is a reference.
 */
void j9_frame_references(struct vm *vm, const struct frame *frame, uint32_t operands,
                         value_list *values)
{
    struct j9 *j9 = j9_of(vm);
    struct notes notes = notes_of(frame);
    if (!frame->method || frame->kind == FRAME_INLINED)
        return;
    struct range slots = {frame->sp, 0};
    if (frame->kind == FRAME_NATIVE_METHOD) {
        slots.end = min_u64(notes.base, slots.start + (addr_t)UINT16_MAX * WORD_SIZE);
    } else if (!notes.compiled) {
        const struct j9_layout *l = &j9->layout;
        slots.end =
            frame_record(notes.base, notes.called_by_compiled ? l->j2i_frame_size : l->frame_size);
        slots.start = max_u64(slots.start, slots.end - (addr_t)operands * WORD_SIZE);
    }
    for (addr_t slot = slots.start; slot < slots.end; slot += WORD_SIZE)
        LIST_ADD(&vm->arena, values, read_slot(j9, &notes, slot, JAVA_REFERENCE));
    struct compiled compiled = notes.compiled ? compiled_of(j9, frame) : (struct compiled){0};
    if (!compiled.map)
        return;
    for (uint32_t index = 0; index < mapped_slot_count(compiled.body); index++)
        if (slot_set_has(compiled.map->references, index))
            LIST_ADD(&vm->arena, values,
                     read_slot(j9, &notes, mapped_slot_address(compiled.body, notes.base, index),
                               JAVA_REFERENCE));
    for (uint32_t left = compiled.map->registers; left; left &= left - 1) {
        uint64_t bits;
        if (packed_register(&frame->registers, j9_register(__builtin_ctz(left)), &bits))
            LIST_ADD(&vm->arena, values, j9_reference(j9, bits, (struct value_location){0}));
    }
}

static void add_slot(struct j9 *j9, slot_meaning_list *slots, addr_t address, const char *meaning)
{
    LIST_ADD(&j9->vm.arena, slots, (struct slot_meaning){address, meaning});
}

static void describe_compiled(struct j9 *j9, const struct frame *frame, addr_t base,
                              slot_meaning_list *slots)
{
    add_slot(j9, slots, base, "return address");
    struct compiled compiled = compiled_of(j9, frame);
    if (!compiled.map)
        return;
    const struct jit_body *body = compiled.body;
    for (uint32_t saved = body->saved_registers, i = 0; saved; saved &= saved - 1, i++)
        add_slot(j9, slots, base - body->save_area + (addr_t)i * WORD_SIZE,
                 arena_format(&j9->vm.arena, "saved %s",
                              j9->vm.cpu->register_names[j9_register(__builtin_ctz(saved))]));
    for (uint32_t index = body->parameter_slots; index < mapped_slot_count(body); index++)
        if (slot_set_has(compiled.map->references, index))
            add_slot(j9, slots, mapped_slot_address(body, base, index),
                     slot_set_has(compiled.map->monitors, index) ? "locked object" : "reference");
}

void j9_frame_slots(struct vm *vm, const struct frame *frame, slot_meaning_list *slots)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_layout *l = &j9->layout;
    struct notes notes = notes_of(frame);
    if (!frame->method)
        return;
    if (notes.compiled) {
        describe_compiled(j9, frame, notes.base, slots);
        return;
    }
    addr_t record = frame_record(notes.base, l->frame_size);
    if (frame->kind == FRAME_NATIVE_METHOD)
        add_slot(j9, slots, frame_record(notes.base, l->method_frame_size) + l->method_frame_method,
                 "method");
    else if (frame->method->access & ACCESS_SYNCHRONIZED)
        add_slot(j9, slots, notes.base + WORD_SIZE, "locked object");

    if (!notes.called_by_compiled) {
        add_slot(j9, slots, record + l->frame_literals, "caller's method");
        add_slot(j9, slots, record + l->frame_pc, "caller's bytecode pc");
        add_slot(j9, slots, record + l->frame_arguments, "caller's locals");
    } else if (frame->kind == FRAME_NATIVE_METHOD) {
        add_slot(j9, slots, record + l->frame_literals, "return address");
    } else {
        record = frame_record(notes.base, l->j2i_frame_size);
        add_slot(j9, slots, record + l->j2i_frame_return, "return address");
        add_slot(j9, slots, notes.base, "caller's sp");
    }
    if (frame->kind == FRAME_INTERPRETED)
        for (addr_t slot = frame->sp; slot < record && record - slot <= UINT16_MAX * WORD_SIZE;
             slot += WORD_SIZE)
            add_slot(j9, slots, slot, "operand stack");
}
