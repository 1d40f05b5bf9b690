#include "vm/tracing.h"

#include "target/redaction.h"

static bool read_memory(void *target, addr_t address, void *buffer, size_t size)
{
    return target_read(target, address, buffer, size);
}

/*
 * A compiler copies the values of constant fields into its code. So a redacted capture has only the
 * constants that lead a trace somewhere, and it is checked that zeros will do for the others.
 */
static bool fetch_redacted(void *target, addr_t address, uint8_t *bytes)
{
    struct instruction next;
    memset(bytes, 0, MAX_INSTRUCTION_SIZE);
    target_copy(target, address, bytes, MAX_INSTRUCTION_SIZE);
    if (!target_facts(target)->cpu->decode(bytes, MAX_INSTRUCTION_SIZE, address, &next))
        return false;
    size_t size = next.length - next.constants;
    if (!target_read(target, address + next.constants, bytes + next.constants, size))
        memset(bytes + next.constants, 0, size);
    return target_read(target, address, bytes, next.constants);
}

bool trace_target(struct vm *vm, const struct registers *start, struct range code,
                  enum trace_verdict (*visit)(void *, enum trace_event, const struct trace *),
                  void *visitor)
{
    struct trace_plan plan = {vm->cpu,
                              code,
                              vm->target,
                              read_memory,
                              visitor,
                              visit,
                              .fetch = target_is_redacted(vm->target) ? fetch_redacted : NULL};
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
    for (unsigned length = 1; length <= MAX_INSTRUCTION_SIZE; length++) {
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
