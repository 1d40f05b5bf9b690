#include "analysis/stack/leaf_caller.h"

#include "vm/tracing.h"

enum { MAX_CALLER_WORDS = 64, MAX_CALLER_SIZE = 4096 };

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
            if (!call.is_call || call.target != leaf.start || at == found ||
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
