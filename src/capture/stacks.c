/* Keeps each thread's stack and what its frames refer to. objects.c follows the objects further. */
#include "analysis/code/bytecode_listing.h"
#include "analysis/values/locals.h"
#include "analysis/values/values.h"
#include "analysis/waits/monitors.h"
#include "capture/plan.h"
#include "vm/objects.h"

enum {
    BELOW_SP = 512,           /* the red zone, and frames that have only just returned */
    UNWALKED_SIZE = 64 << 10, /* kept of a stack whose walk ended early */
    MAX_STACK_SIZE = 1 << 30,
    THREAD_RECORD_SIZE = 4096,
    METHOD_RECORD_SIZE = 128,
    EXPLAINED_SLOTS = 1024, /* of a frame, as `frame` shows them */
    DETAILED_UNMOUNTED_THREADS = 1000,
};

struct stack_keeper {
    struct plan *plan;
    struct range stack; /* the Java stack of the thread at hand */
    bool brief;         /* keep frames and values, but not what only `frame` shows */
};

static void keep_word(struct stack_keeper *keeper, uint64_t word)
{
    if (word && !range_holds(keeper->stack, word) &&
        plan_add(keeper->plan, &keeper->plan->words, word))
        keep_meaning(keeper->plan, word);
}

static void keep_slot(struct stack_keeper *keeper, addr_t address)
{
    uint64_t word;
    if (target_read(keeper->plan->vm->target, address - address % WORD_SIZE, &word, sizeof word))
        keep_word(keeper, word);
}

static void keep_value(struct stack_keeper *keeper, struct java_value value)
{
    if (value.type != JAVA_REFERENCE)
        return;
    keep_root(keeper->plan, value);
    if (!keeper->brief && value.location.kind == LOCATION_MEMORY)
        keep_slot(keeper, value.location.address);
}

static void keep_method(struct plan *plan, const struct java_method *method)
{
    if (!plan_add(plan, &plan->methods, method->address))
        return;
    keep_record(plan, method->address, METHOD_RECORD_SIZE);
    keep_class(plan, method->holder);
    vm_line(plan->vm, method, 0);
    struct method_state state = method_state_unknown();
    plan->vm->ops->code.method_state(plan->vm, method, &state);
    if (!(method->access & ACCESS_NATIVE))
        list_bytecode(plan->vm, method, NO_BCI, 0);
    if (!plan_add(plan, &plan->holders, method->holder->address))
        return;
    LIST_ADD(&plan->arena, &plan->classes_with_frames, method->holder->address);
    method_list siblings = {0};
    plan->vm->ops->metadata.methods(plan->vm, method->holder, &siblings);
}

static void keep_java_frame(struct stack_keeper *keeper, const struct thread *thread, size_t index)
{
    struct vm *vm = keeper->plan->vm;
    const struct frame *frame = &thread->frames.items[index];
    keep_method(keeper->plan, frame->method);
    local_list locals = frame_locals(vm, thread, index);
    LIST_EACH (local, &locals)
        keep_value(keeper, local->value);
    frame_lock_list locks = {0};
    vm->ops->stacks.frame_locks(vm, frame, &locks);
    LIST_EACH (lock, &locks) {
        keep_value(keeper, lock->object);
        hold_of(vm, thread, lock);
    }
}

static void keep_machine_frame(struct stack_keeper *keeper, const struct frame *frame)
{
    struct vm *vm = keeper->plan->vm;
    keep_code(keeper->plan, frame);
    if (keeper->brief)
        return;
    uint64_t word, size = frame->sp && frame->end > frame->sp ? frame->end - frame->sp : 0;
    for (unsigned number = 0; number < vm->cpu->register_count; number++)
        if (vm->cpu->general & register_bit(number) &&
            packed_register(&frame->registers, number, &word))
            keep_word(keeper, word);
    for (uint64_t i = 0; i < min_u64(size / WORD_SIZE, EXPLAINED_SLOTS); i++)
        keep_slot(keeper, frame->sp + i * WORD_SIZE);
    slot_meaning_list slots = {0};
    if (frame->kind != FRAME_NATIVE && frame->kind != FRAME_SIGNAL)
        vm->ops->stacks.frame_slots(vm, frame, &slots);
    LIST_EACH (slot, &slots)
        keep_slot(keeper, slot->address);
}

/* Stays within one mapping, since a damaged frame may have any bounds. */
static void keep_stack_part(struct plan *plan, addr_t sp, addr_t end)
{
    const struct mapping *mapping = target_mapping_at(plan->vm->target, sp);
    if (mapping && end > sp && end - sp <= MAX_STACK_SIZE)
        keep_range(plan, (struct range){sp, min_u64(end, mapping->range.end)});
}

/* Keeps from the lowest frame on `stack` up to the stack's end, even if the walk ended early. */
static void keep_stack(struct plan *plan, const struct thread *thread, struct range stack)
{
    addr_t low = stack.end;
    LIST_EACH (frame, &thread->frames)
        if (range_holds(stack, frame->sp))
            low = min_u64(low, frame->sp - min_u64(BELOW_SP, frame->sp - stack.start));
    if (low == stack.end && thread->stopped_because)
        low -= min_u64(UNWALKED_SIZE, stack.end - stack.start);
    if (stack.end - low <= MAX_STACK_SIZE)
        keep_range(plan, (struct range){low, stack.end});
}

/* The C library puts a thread's own record, and its thread-local variables, at its stack's top. */
static void keep_native_stack(struct plan *plan, const struct thread *thread)
{
    addr_t sp = register_get(&thread->os_thread->registers, plan->vm->cpu->sp);
    addr_t pointer = thread->os_thread->thread_pointer;
    const struct mapping *mapping = target_mapping_at(plan->vm->target, sp);
    keep_range(plan, (struct range){sp - BELOW_SP, sp + BELOW_SP});
    keep_range(plan, (struct range){pointer - TARGET_PAGE_SIZE, pointer + THREAD_RECORD_SIZE});
    if (mapping && range_holds(mapping->range, pointer) && pointer > sp)
        keep_stack_part(plan, sp, pointer);
    else if (thread->stopped_because)
        keep_stack_part(plan, sp, sp + UNWALKED_SIZE);
}

static void keep_thread(struct stack_keeper *keeper, const struct thread *thread)
{
    struct plan *plan = keeper->plan;
    const struct vm_thread *record = thread->vm_thread;
    keeper->stack = record && !thread->is_virtual ? record->stack : (struct range){0};
    keeper->brief = record && !record->address && ++plan->unmounted > DETAILED_UNMOUNTED_THREADS;
    if (!keeper->brief)
        LIST_ADD(&plan->arena, &plan->thread_objects, thread->object);
    keep_stack(plan, thread, keeper->stack);
    if (record && record->address)
        keep_record(plan, record->address, THREAD_RECORD_SIZE);
    if (thread->os_thread)
        keep_native_stack(plan, thread);
    for (size_t i = 0; i < thread->frames.count; i++) {
        const struct frame *frame = &thread->frames.items[i];
        if (frame->method)
            keep_java_frame(keeper, thread, i);
        if (frame->kind == FRAME_INLINED)
            continue;
        keep_machine_frame(keeper, frame);
        if (!range_holds(keeper->stack, frame->sp))
            keep_stack_part(plan, frame->sp, frame->end);
    }
}

void keep_threads(struct plan *plan, const thread_list *threads, const struct lock_graph *locks,
                  UNUSED void *context)
{
    struct stack_keeper keeper = {.plan = plan};
    LIST_EACH (thread, threads)
        keep_thread(&keeper, thread);
    LIST_EACH (lock, &locks->locks)
        if (is_java_lock(lock) || object_class(plan->vm, lock->object))
            keep_root(plan, live_reference(lock->object));
}
