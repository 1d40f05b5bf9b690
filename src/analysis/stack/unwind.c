#include "analysis/stack/unwind.h"

#include "analysis/redacted_vm.h"
#include "analysis/stack/prologue.h"
#include "base/limits.h"
#include "vm/tracing.h"

#include <string.h>

struct return_search {
    struct vm *vm;
    bool interrupted;
    struct registers caller;
};

/* Where calls push nothing, a linker's stubs have no unwind data. What they jump to has. */
static bool step_by_callee(struct return_search *search, struct registers registers)
{
    struct vm *vm = search->vm;
    addr_t target = register_get(&registers, vm->cpu->pc);
    struct range callee;
    if (!search->interrupted || !register_known(&registers, vm->cpu->link) ||
        !native_function_at(vm->native, target, &callee) || callee.start != target ||
        native_step(vm->native, &registers, true) != NATIVE_STEP_CALLER ||
        !follows_call(vm, register_get(&registers, vm->cpu->pc)))
        return false;
    search->caller = registers;
    return true;
}

static enum trace_verdict visit_return(void *visitor, enum trace_event event,
                                       const struct trace *trace)
{
    struct return_search *search = visitor;
    const struct cpu *cpu = search->vm->cpu;
    const struct registers *registers = trace_registers(trace);
    if (event != TRACE_NEXT && event != TRACE_RETURN && step_by_callee(search, *registers))
        return TRACE_DONE;
    if (event != TRACE_RETURN || !register_known(registers, cpu->sp) ||
        !follows_call(search->vm, register_get(registers, cpu->pc)))
        return TRACE_GO_ON;
    search->caller = *registers;
    search->caller.known &= cpu->callee_saved | register_bit(cpu->sp) | register_bit(cpu->pc);
    return TRACE_DONE;
}

/* A call through a bad pointer has left its return address, and done nothing else. */
static bool step_wild_call(struct vm *vm, struct walk *walk)
{
    const struct cpu *cpu = vm->cpu;
    addr_t sp = register_get(&walk->registers, cpu->sp);
    addr_t pc = fresh_return_address(vm, &walk->registers);
    if (!follows_call(vm, pc))
        return false;
    walk->registers.known &= cpu->callee_saved;
    register_set(&walk->registers, cpu->pc, pc);
    register_set(&walk->registers, cpu->sp, sp + cpu->call_pushes);
    return true;
}

/* Only within the function, or a call that never returns would run on into the next. */
static struct range code_around(struct vm *vm, const struct frame *frame)
{
    const struct mapping *mapping = target_mapping_at(vm->target, frame->pc);
    struct range code;
    if (!mapping || !mapping->executable)
        return (struct range){0};
    return native_symbol_extent(vm->native, frame_lookup_pc(frame), &code) ? code : mapping->range;
}

/* Garbage leads to no return. But if a register still points at it, none of it has run. */
static bool is_just_called(struct vm *vm, const struct walk *walk, const struct frame *frame)
{
    if (!frame->interrupted || native_module_at(vm->native, frame->pc))
        return false;
    for (unsigned number = 0; number < vm->cpu->register_count; number++)
        if (number != vm->cpu->pc && register_get(&walk->registers, number) == frame->pc)
            return true;
    return false;
}

static bool step_without_rules(struct vm *vm, struct walk *walk, const struct frame *frame)
{
    struct range code = code_around(vm, frame);
    if (!code.end)
        return frame->interrupted && step_wild_call(vm, walk);
    struct return_search search = {.vm = vm, .interrupted = frame->interrupted};
    if (!trace_target(vm, &walk->registers, code, visit_return, &search))
        return frame->interrupted ? is_just_called(vm, walk, frame) && step_wild_call(vm, walk)
                                  : step_by_prologue(vm, &walk->registers);
    walk->registers = search.caller;
    return true;
}

/* A program's entry point may lack unwind data. It clears fp, and after its one call it traps or,
 * where calls push nothing, calls abort. */
static bool is_entry_point(struct vm *vm, const struct walk *walk, addr_t pc)
{
    struct instruction next;
    struct registers caller = walk->registers; /* Rust also traps after a call that never returns */
    return register_known(&walk->registers, vm->cpu->fp) &&
           !register_get(&walk->registers, vm->cpu->fp) && instruction_at(vm, pc, &next) &&
           (next.is_trap || (next.is_call && !vm->cpu->call_pushes)) &&
           !step_by_prologue(vm, &caller);
}

static enum trace_verdict visit_outermost(void *visitor, enum trace_event event,
                                          const struct trace *trace)
{
    struct vm *vm = visitor;
    struct registers registers = *trace_registers(trace);
    return (event == TRACE_NEXT || event == TRACE_JUMP_OUT) &&
                   native_step(vm->native, &registers, true) == NATIVE_STEP_OUTERMOST
               ? TRACE_DONE
               : TRACE_GO_ON;
}

/*
 * A thread that has not yet run is just past the system call that made it, with a result of 0. Its
 * creator comes out there too, so the C library has no rules until their ways part.
 */
static bool is_new_thread(struct vm *vm, const struct walk *walk, const struct frame *frame)
{
    return frame->interrupted && register_known(&walk->registers, vm->cpu->result) &&
           !register_get(&walk->registers, vm->cpu->result) &&
           trace_target(vm, &walk->registers, code_around(vm, frame), visit_outermost, vm);
}

static enum vm_step stuck(struct vm *vm, struct walk *walk, const char *problem, addr_t pc)
{
    const struct module *module = native_module_at(vm->native, pc);
    walk_incomplete(walk, "%s at " ADDR_FORMAT "%s%s", problem, pc, module ? " in " : "",
                    module ? module->name : "");
    return VM_STEP_STUCK;
}

/* One of which only the registers are known. */
static struct frame *add_bare_frame(struct vm *vm, struct walk *walk)
{
    struct frame *frame = walk_add_frame(walk, FRAME_NATIVE);
    if (!native_module_at(vm->native, frame->pc)) {
        const struct code_blob *blob = vm->lost ? NULL : vm->ops->code.code_at(vm, frame->pc);
        frame->kind = FRAME_STUB;
        frame->stub_name = blob && blob->name ? blob->name : "generated code";
    }
    return frame;
}

static const char *why_rule_failed(const struct walk *walk)
{
    const struct cpu *cpu = walk->cpu;
    if (walk->interrupted && !cpu->call_pushes && !register_known(&walk->registers, cpu->link))
        return "the return address is not known for the frame";
    return register_known(&walk->registers, cpu->fp)
               ? "the stack cannot be read for the frame"
               : "the frame pointer is not known for the frame";
}

static enum vm_step step_native(struct vm *vm, struct walk *walk)
{
    addr_t pc = register_get(&walk->registers, vm->cpu->pc);
    const struct mapping *code = vm->lost ? target_mapping_at(vm->target, pc) : NULL;
    if (code && code->executable && !native_module_at(vm->native, pc)) {
        if (walk->interrupted)
            add_bare_frame(vm, walk);
        return stuck(vm, walk, "the VM's records are needed for the generated code", pc);
    }
    struct frame *frame = walk_add_frame(walk, walk->in_freed_code ? FRAME_STUB : FRAME_NATIVE);
    frame->stub_name = walk->in_freed_code ? "freed or unused code" : NULL;
    walk->in_freed_code = false;
    if (vm->cpu->is_just_cloned && vm->cpu->is_just_cloned(&walk->registers) &&
        is_new_thread(vm, walk, frame))
        return VM_STEP_END;
    enum native_step step = native_step(vm->native, &walk->registers, walk->interrupted);
    if (step == NATIVE_STEP_OUTERMOST ||
        (step == NATIVE_STEP_NO_RULE && is_entry_point(vm, walk, frame->pc)))
        return VM_STEP_END;
    if (step == NATIVE_STEP_FAILED)
        return stuck(vm, walk, why_rule_failed(walk), frame->pc);
    if (step == NATIVE_STEP_NO_RULE && !step_without_rules(vm, walk, frame))
        return is_new_thread(vm, walk, frame)
                   ? VM_STEP_END
                   : stuck(vm, walk, "there is no unwind data for the code", frame->pc);

    addr_t sp = register_get(&walk->registers, vm->cpu->sp);
    walk->interrupted = step == NATIVE_STEP_SIGNAL;
    if (step == NATIVE_STEP_SIGNAL) {
        /* The trampoline is entered by a return, but at its first instruction. */
        frame->kind = FRAME_SIGNAL;
        frame->interrupted = true;
        return VM_STEP_MOVED;
    }
    if (sp < frame->sp || (sp == frame->sp && !frame->interrupted))
        return stuck(vm, walk, "the stack is damaged above the frame", frame->pc);
    frame->end = sp;
    return VM_STEP_MOVED;
}

/*
 * Where a VM cannot make sense of the place at which a thread was interrupted, it goes on from a
 * record of its own. That must not pass for the place, least of all after a fault.
 */
static enum vm_step offer_interrupted(struct vm *vm, struct walk *walk)
{
    struct walk before = *walk;
    size_t index = walk->frames.count;
    enum vm_step step = vm->ops->stacks.walk_step(vm, walk);
    size_t added = walk->frames.count - index;
    bool after_signal = index && walk->frames.items[index - 1].kind == FRAME_SIGNAL;
    addr_t pc = register_get(&before.registers, vm->cpu->pc);
    bool passed_over =
        added ? after_signal && walk->frames.items[index].pc != pc : step == VM_STEP_STUCK;
    if (!passed_over || step == VM_STEP_NOT_MINE)
        return step;
    before.frames = walk->frames;
    struct frame bare = *add_bare_frame(vm, &before);
    walk->frames = before.frames;
    struct frame *place = &walk->frames.items[index];
    memmove(place + 1, place, added * sizeof *place);
    *place = bare;
    if (index) {
        place->gap_follows = place[-1].gap_follows;
        place[-1].gap_follows = false;
    }
    return step;
}

void unwind_directly(struct vm *vm, struct walk *walk)
{
    vm->ops->stacks.walk_begin(vm, walk);
    if (!walk->registers.known && !vm->ops->stacks.walk_resume(vm, walk))
        return;
    /* Steps are counted, not frames: a damaged stack may lead round without adding any. */
    for (size_t steps = 0; steps < MAX_FRAMES && walk->frames.count < MAX_FRAMES; steps++) {
        enum vm_step step =
            walk->interrupted ? offer_interrupted(vm, walk) : vm->ops->stacks.walk_step(vm, walk);
        if (step == VM_STEP_END)
            return;
        if (step == VM_STEP_NOT_MINE)
            step = step_native(vm, walk);
        if (step == VM_STEP_MOVED)
            continue;
        if (!vm->ops->stacks.walk_resume(vm, walk))
            return;
        size_t count = walk->frames.count;
        walk_incomplete(walk, "the native frames end before they reach the Java frames");
        if (count)
            walk->frames.items[count - 1].gap_follows = true;
    }
    walk_incomplete(walk, "the stack has more than %d frames", MAX_FRAMES);
}

void unwind(struct vm *vm, struct walk *walk)
{
    if (!walk_supervised(vm, walk))
        unwind_directly(vm, walk);
}
