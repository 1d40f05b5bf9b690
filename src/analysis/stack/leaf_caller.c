#include "analysis/stack/leaf_caller.h"

#include "vm/tracing.h"

enum { MAX_CALLER_WORDS = 64, MAX_CALLER_SIZE = 4096, MAX_STUB_INSTRUCTIONS = 8, MAX_HOPS = 2 };

/* The function that the instruction before a return address calls directly; or empty. */
static struct range callee_before(struct vm *vm, addr_t address)
{
    struct instruction call;
    struct range function;
    bool found = follows_call(vm, address) &&
                 instruction_at(vm, address - vm->cpu->instruction_alignment, &call) &&
                 call.target && native_function_at(vm->native, call.target, &function) &&
                 function.end - function.start <= MAX_CALLER_SIZE;
    return found ? function : (struct range){0};
}

struct passage {
    const struct cpu *cpu;
    addr_t goal, onward;
    unsigned steps;
    bool arrived;
};

static enum trace_verdict visit(void *visitor, enum trace_event event, const struct trace *trace)
{
    struct passage *passage = visitor;
    const struct registers *registers = trace_registers(trace);
    /* After a call of its own, a function would be the leaf's caller itself. */
    if (!register_known(registers, passage->cpu->link) || passage->steps++ == MAX_STUB_INSTRUCTIONS)
        return TRACE_DONE;
    passage->arrived = register_get(registers, passage->cpu->pc) == passage->goal;
    if (event == TRACE_INDIRECT_JUMP)
        passage->onward = register_get(registers, passage->cpu->pc);
    return passage->arrived || event != TRACE_NEXT ? TRACE_DONE : TRACE_GO_ON;
}

/* Whether a call of that address ends up in the leaf, through a linker's stub and a tail call. */
static bool passes_on_to(struct vm *vm, addr_t address, addr_t leaf)
{
    struct passage passage = {.cpu = vm->cpu, .goal = leaf};
    struct registers start = {0};
    register_set(&start, vm->cpu->link, 0);
    for (int hop = 0; hop < MAX_HOPS && address && !passage.arrived; hop++) {
        register_set(&start, vm->cpu->pc, address);
        passage.steps = 0;
        passage.onward = 0;
        trace_target(vm, &start, (struct range){0, UINT64_MAX}, visit, &passage);
        address = passage.onward;
    }
    return passage.arrived;
}

/* Whether the unwind data leads from the leaf, by way of that call, to the next return address. */
static bool leads_on(struct vm *vm, struct registers registers, addr_t link, addr_t next)
{
    register_set(&registers, vm->cpu->link, link);
    return native_step(vm->native, &registers, true) == NATIVE_STEP_CALLER &&
           native_step(vm->native, &registers, false) == NATIVE_STEP_CALLER &&
           register_get(&registers, vm->cpu->pc) == next;
}

/* The caller's own return address is near the top of the stack, and the call before it names it. */
void recover_link_register(struct vm *vm, struct registers *registers)
{
    const struct cpu *cpu = vm->cpu;
    struct registers outer = *registers;
    struct range leaf;
    if (cpu->link == NO_REGISTER || native_step(vm->native, &outer, true) != NATIVE_STEP_FAILED ||
        !native_function_at(vm->native, register_get(registers, cpu->pc), &leaf))
        return;
    addr_t sp = register_get(registers, cpu->sp), found = 0, next;
    for (addr_t slot = sp; slot < sp + (addr_t)MAX_CALLER_WORDS * WORD_SIZE &&
                           target_read(vm->target, slot, &next, sizeof next);
         slot += WORD_SIZE) {
        next &= ~target_signature_bits(vm->target);
        struct range caller = callee_before(vm, next);
        struct instruction call;
        for (addr_t at = caller.start; at < caller.end && instruction_at(vm, at, &call);) {
            at += call.length;
            if (!call.is_call || at == found || !passes_on_to(vm, call.target, leaf.start) ||
                !leads_on(vm, *registers, at, next))
                continue;
            if (found)
                return;
            found = at;
        }
    }
    if (found)
        register_set(registers, cpu->link, found);
}
