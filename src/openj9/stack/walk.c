/*
 * Each entry from C into Java leaves a record on the C stack (a J9VMEntryLocalStorage), a frame of
 * an assembly routine just above it, and a call-in frame on the Java stack. So the Java frames down
 * to the next call-in frame belong where the native unwinder meets the next record's routine.
 */
#include "openj9/stack/walk.h"

#include "base/limits.h"
#include "openj9/cpu/linkage.h"
#include "openj9/stack/frames.h"
#include "openj9/stack/running.h"
#include "openj9/stack/threads.h"
#include "vm/objects.h"

/* What compiled code may push on the C stack to call a native method. */
enum { MAX_JNI_ARGUMENTS_SIZE = 4096 };

struct java_walk {
    struct java_cursor cursor;
    struct frame_context context;
    addr_t entry;         /* the next record of an entry from C; 0 when there is none */
    addr_t older_entry;   /* the one after it */
    addr_t carrier;       /* the continuation that holds the state of a virtual thread's carrier */
    struct range c_stack; /* the mapping that holds the records */
    bool unmounted, decompiled;
    bool started, resumed, done;
};

/* Where a thread or a continuation saves the state of its Java stack. */
struct saved_fields {
    uint64_t pc, sp, literals, arguments, j2i, stack, decompilations, monitor_records;
};

#define SAVED_FIELDS(l, owner)                                                                     \
    ((struct saved_fields){(l)->owner##_pc, (l)->owner##_sp, (l)->owner##_literals,                \
                           (l)->owner##_arguments, (l)->owner##_j2i, (l)->owner##_stack,           \
                           (l)->owner##_decompilations, (l)->owner##_monitor_records})

/*
 * A thread keeps a trace of the last frame that it decompiled. But a debugger decompiles those of
 * other threads, and a virtual thread may have had other carriers.
 */
static bool may_have_decompiled(struct j9 *j9, const struct vm_thread *thread)
{
    const struct j9_layout *l = &j9->layout;
    addr_t jit = j9_word(j9, j9->java_vm, l->vm_jit);
    return jit && (!thread->address || j9_word(j9, thread->address, l->thread_continuation) ||
                   j9_word(j9, thread->address, l->thread_last_decompilation) ||
                   j9_word(j9, jit, l->jit_for_debugger));
}

static void open_stack(struct j9 *j9, struct java_walk *state, addr_t owner,
                       struct saved_fields fields, addr_t entering)
{
    struct java_cursor *cursor = &state->cursor;
    *cursor = (struct java_cursor){.stack = j9_stack_range(j9, j9_word(j9, owner, fields.stack)),
                                   .j2i = j9_word(j9, owner, fields.j2i),
                                   .decompilation = j9_word(j9, owner, fields.decompilations)};
    stand_at_interpreted(cursor, j9_word(j9, owner, fields.literals), j9_word(j9, owner, fields.pc),
                         j9_word(j9, owner, fields.arguments), j9_word(j9, owner, fields.sp));
    if (range_holds(cursor->stack, cursor->sp))
        target_prefetch(j9->vm.target, (struct range){cursor->sp, cursor->stack.end});
    state->context.stack = j9->now.stacks.count;
    state->context.top = true;
    LIST_ADD(&j9->vm.arena, &j9->now.stacks,
             (struct j9_java_stack){.range = cursor->stack,
                                    .entering = entering,
                                    .decompiled = state->decompiled,
                                    .monitor_records = j9_word(j9, owner, fields.monitor_records)});
}

static void open_continuation(struct j9 *j9, struct java_walk *state, addr_t continuation,
                              addr_t entering)
{
    const struct j9_layout *l = &j9->layout;
    open_stack(j9, state, continuation, SAVED_FIELDS(l, continuation), entering);
    state->cursor.i2j = continuation + l->continuation_i2j;
    state->cursor.helper_area = continuation + l->continuation_registers;
    state->older_entry = j9_word(j9, continuation, l->continuation_older_entry);
}

static void move_to_entry(struct j9 *j9, struct java_walk *state, addr_t entry)
{
    const struct j9_layout *l = &j9->layout;
    state->entry = entry;
    state->older_entry = j9_word(j9, entry, l->entry_older);
    state->cursor.i2j = entry + l->entry_i2j;
    state->cursor.helper_area = j9_word(j9, entry, l->entry_registers);
    state->done = !entry;
}

static void begin_unmounted(struct j9 *j9, struct walk *walk, struct java_walk *state)
{
    addr_t object = object_reference(&j9->vm, walk->thread->object, "cont");
    struct java_value address = object_field(&j9->vm, object, "vmRef");
    if (!value_is_known(&address) || j9->layout.continuation_stack == ABSENT)
        walk_incomplete(walk, "its continuation cannot be read");
    else if (address.bits) /* which it is not before it first runs */
        open_continuation(j9, state, address.bits, walk->thread->entering);
    state->unmounted = state->started = true;
    state->done = !state->cursor.stack.end;
}

void j9_walk_begin(struct vm *vm, struct walk *walk)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_layout *l = &j9->layout;
    struct java_walk *state = walk->vm_state = ARENA_NEW(walk->scratch, struct java_walk);
    state->done = true;
    if (!walk->thread)
        return;
    state->decompiled = may_have_decompiled(j9, walk->thread);
    addr_t thread = state->context.thread = walk->thread->address;
    if (!thread) {
        begin_unmounted(j9, walk, state);
        return;
    }
    open_stack(j9, state, thread, SAVED_FIELDS(l, thread), walk->thread->entering);
    move_to_entry(j9, state, j9_word(j9, thread, l->thread_entry));
    state->carrier = j9_word(j9, thread, l->thread_continuation);
    const struct mapping *mapping = target_mapping_at(vm->target, state->entry);
    if (mapping)
        state->c_stack = mapping->range;
}

static addr_t machine_sp(struct j9 *j9, const struct java_walk *state)
{
    return j9_word(j9, state->entry, j9->layout.entry_machine_sp);
}

static void mark_gap(struct walk *walk)
{
    if (walk->frames.count)
        walk->frames.items[walk->frames.count - 1].gap_follows = true;
}

/* Moves the cursor from the state that the thread last saved to where it really is. */
static bool start(struct j9 *j9, struct walk *walk, struct java_walk *state,
                  const struct running *running)
{
    if (!running || !j9_may_run_java(j9, running->thread))
        return true;
    bool found = find_top_frame(j9, running, &state->cursor);
    state->context.outdated = !running->registers;
    if (state->context.outdated)
        walk_incomplete(walk, "it was running Java code, and without its registers the frames "
                              "shown are those that it last recorded");
    else if (!found)
        walk_incomplete(walk, "it was between two Java frames, and the top ones cannot be found");
    if (found)
        return true;
    mark_gap(walk);
    return find_any_frame(j9, running, &state->cursor);
}

static void mark_virtual(struct walk *walk)
{
    LIST_EACH (frame, &walk->frames)
        frame->in_virtual_thread = true;
}

/* Adds the Java frames of one entry from C. */
static bool add_java_frames(struct j9 *j9, struct walk *walk, struct java_walk *state)
{
    while (walk->frames.count < MAX_FRAMES) {
        struct java_frame frame;
        enum java_step step = java_stack_step(j9, &state->cursor, &frame);
        if (step == JAVA_STEP_FRAME) {
            j9_add_frames(j9, walk, &frame, &state->context);
            state->context.top = false;
        } else if (step == JAVA_STEP_CALL_IN && state->carrier && !state->older_entry) {
            /* A continuation starts with a call-in frame too, under its carrier's entry. */
            mark_virtual(walk);
            open_continuation(j9, state, state->carrier, 0);
            state->carrier = 0;
            state->context.outdated = false;
        } else if (step == JAVA_STEP_BROKEN) {
            walk_incomplete(walk, "its Java stack cannot be followed past " ADDR_FORMAT, frame.sp);
            return false;
        } else if (step != JAVA_STEP_HIDDEN) {
            return true;
        }
    }
    walk_incomplete(walk, "it has more than %d frames", MAX_FRAMES);
    return false;
}

/* Once the Java stack is lost, the records still lead through the C frames. */
static void add_entry(struct j9 *j9, struct walk *walk, struct java_walk *state,
                      const struct running *running)
{
    bool lost = !state->cursor.stack.end || (!state->started && !start(j9, walk, state, running));
    if (lost || !add_java_frames(j9, walk, state)) {
        walk_incomplete(walk, "its Java stack cannot be read");
        mark_gap(walk);
        state->cursor.stack = (struct range){0};
    }
    state->started = true;
    state->resumed = state->context.outdated = false;
    move_to_entry(j9, state, state->older_entry > state->entry ? state->older_entry : 0);
}

/* Whether the frame is compiled code, or the VM's assembly, above the next entry's C frames. */
static bool is_java_side(struct j9 *j9, const struct walk *walk, const struct java_walk *state)
{
    addr_t pc = register_get(&walk->registers, walk->cpu->pc) - !walk->interrupted;
    addr_t sp = register_get(&walk->registers, walk->cpu->sp);
    addr_t depth = machine_sp(j9, state) - sp;
    bool on_java_stack = !state->started && range_holds(state->cursor.stack, sp);
    if (!on_java_stack && depth > MAX_JNI_ARGUMENTS_SIZE)
        return false;
    struct range function;
    return jit_in_code_cache(j9, pc) ||
           ((on_java_stack || !depth) && native_module_at(j9->vm.native, pc) &&
            !native_function_at(j9->vm.native, pc, &function));
}

/* Glue is a frame of its own. Compiled code comes with the Java frames. */
static void add_glue_frame(struct j9 *j9, struct walk *walk)
{
    addr_t pc = register_get(&walk->registers, walk->cpu->pc) - !walk->interrupted;
    if (!jit_in_code_cache(j9, pc))
        walk_add_frame(walk, FRAME_NATIVE);
    else if (!jit_body_at(j9, pc))
        walk_add_frame(walk, FRAME_STUB)->stub_name = "trampoline or thunk";
}

static uint64_t function_size(struct j9 *j9, const struct frame *frame)
{
    struct range function = {0};
    native_function_at(j9->vm.native, frame_lookup_pc(frame), &function);
    return function.end - function.start;
}

/* The entry routine calls a small function, which calls the huge one unless that is inlined. */
static const struct frame *interpreter_frame(struct j9 *j9, const struct walk *walk)
{
    const struct frame *last = &walk->frames.items[walk->frames.count - 1];
    bool delegates =
        walk->frames.count > 1 && function_size(j9, last - 1) > function_size(j9, last);
    return delegates ? last - 1 : last;
}

/* A record whose routine has not been called yet, or has returned, has no frame to step over. */
static void pass_idle_entries(struct j9 *j9, struct walk *walk, struct java_walk *state)
{
    struct registers registers = walk->registers;
    bool interrupted = walk->interrupted;
    addr_t sp = register_get(&registers, walk->cpu->sp);
    while (!state->done && range_holds(state->c_stack, sp) && sp > state->entry) {
        add_entry(j9, walk, state, NULL);
    }
    walk->registers = registers;
    walk->interrupted = interrupted;
}

enum vm_step j9_walk_step(struct vm *vm, struct walk *walk)
{
    struct j9 *j9 = j9_of(vm);
    struct java_walk *state = walk->vm_state;
    if (state->unmounted) {
        add_entry(j9, walk, state, NULL);
        mark_virtual(walk);
        return VM_STEP_END;
    }
    if (!state->resumed)
        pass_idle_entries(j9, walk, state);
    if (state->done || !(state->resumed || is_java_side(j9, walk, state)))
        return VM_STEP_NOT_MINE;

    struct registers registers = walk->registers;
    struct frame callee;
    struct running running = {.thread = state->context.thread,
                              .machine_sp = machine_sp(j9, state),
                              .interrupted = walk->interrupted};
    if (!state->resumed) {
        running.registers = &registers;
        if (walk->frames.count && !walk->interrupted) {
            callee = *interpreter_frame(j9, walk);
            running.callee = &callee;
        }
        add_glue_frame(j9, walk);
    }
    add_entry(j9, walk, state, &running);
    walk->interrupted = false;
    if (leave_entry_frame(vm->target, running.machine_sp, &walk->registers))
        return VM_STEP_MOVED;
    walk_incomplete(walk, "the C frames that called its Java code cannot be found");
    return VM_STEP_STUCK;
}

bool j9_walk_resume(struct vm *vm, struct walk *walk)
{
    struct java_walk *state = walk->vm_state;
    if (state->done)
        return false;
    state->resumed = true;
    walk->interrupted = false;
    walk->registers.known = 0;
    register_set(&walk->registers, walk->cpu->sp, machine_sp(j9_of(vm), state));
    return true;
}
