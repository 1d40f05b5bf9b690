#include "vm/tracing.h"

#include "target/redaction.h"

/*
 * A compiler copies the values of constant fields into its code. So a redacted capture has only the
 * constants that lead a trace somewhere, and it is checked that zeros will do for the others.
 */
static bool fetch_redacted(void *target, addr_t address, uint8_t *bytes)
{
    struct instruction next;
    memset(bytes, 0, MAX_INSTRUCTION_SIZE);
    target_copy_scattered(target, address, bytes, MAX_INSTRUCTION_SIZE);
    if (!target_facts(target)->cpu->decode(bytes, MAX_INSTRUCTION_SIZE, address, &next))
        return false;
    size_t start = next.constants_start, end = next.constants_end;
    if (!target_read(target, address + start, bytes + start, end - start))
        memset(bytes + start, 0, end - start);
    memset(bytes + next.length, 0, MAX_INSTRUCTION_SIZE - next.length);
    return start ? target_read(target, address, bytes, start)
                 : target_read(target, address + end, bytes + end, next.length - end);
}

bool trace_target(struct vm *vm, const struct registers *start, struct range code,
                  enum trace_verdict (*visit)(void *, enum trace_event, const struct trace *),
                  void *visitor)
{
    struct trace_plan plan = {vm->cpu,
                              code,
                              vm->target,
                              target_memory_access(vm->target).read,
                              visitor,
                              visit,
                              .fetch = target_is_redacted(vm->target) ? fetch_redacted : NULL,
                              .signature_bits = target_signature_bits(vm->target)};
    return trace_from(&plan, start);
}

bool instruction_at(struct vm *vm, addr_t address, struct instruction *instruction)
{
    uint8_t bytes[MAX_INSTRUCTION_SIZE];
    size_t size = sizeof bytes;
    if (target_is_redacted(vm->target))
        return fetch_redacted(vm->target, address, bytes) &&
               vm->cpu->decode(bytes, size, address, instruction);
    while (size && !target_read(vm->target, address, bytes, size))
        size--;
    return size && vm->cpu->decode(bytes, size, address, instruction);
}

bool follows_call_to(struct vm *vm, addr_t address, addr_t function)
{
    const struct mapping *mapping = target_mapping_at(vm->target, address);
    if (!mapping || !mapping->executable)
        return false;
    unsigned step = vm->cpu->instruction_alignment;
    for (unsigned length = step; length <= MAX_INSTRUCTION_SIZE; length += step) {
        struct instruction instruction;
        if (instruction_at(vm, address - length, &instruction) && instruction.is_call &&
            instruction.length == length && (!function || instruction.target == function))
            return true;
    }
    return false;
}

bool follows_call(struct vm *vm, addr_t address)
{
    return follows_call_to(vm, address, 0);
}

addr_t fresh_return_address(struct vm *vm, const struct registers *registers)
{
    addr_t pc = register_get(registers, vm->cpu->link);
    if (vm->cpu->call_pushes &&
        !target_read(vm->target, register_get(registers, vm->cpu->sp), &pc, sizeof pc))
        return 0;
    return pc & ~target_signature_bits(vm->target);
}

addr_t traced_return_address(struct vm *vm, const struct trace *trace)
{
    const struct registers *registers = trace_registers(trace);
    addr_t pc = register_get(registers, vm->cpu->link);
    if (vm->cpu->call_pushes && !trace_load(trace, register_get(registers, vm->cpu->sp), &pc))
        return 0;
    return trace_unsigned(trace, pc);
}
