#include "native/unwind/expression.h"

#include "target/reader.h"

#include <dwarf.h>

enum { STACK_SIZE = 32, WORD_BITS = 64 };

struct machine {
    const struct expression_frame *frame;
    uint64_t stack[STACK_SIZE];
    size_t depth;
    bool failed;
};

static void push(struct machine *machine, uint64_t value)
{
    if (machine->depth == STACK_SIZE)
        machine->failed = true;
    else
        machine->stack[machine->depth++] = value;
}

static uint64_t peek(struct machine *machine, uint64_t down)
{
    machine->failed |= down >= machine->depth;
    return machine->failed ? 0 : machine->stack[machine->depth - 1 - down];
}

static uint64_t pop(struct machine *machine)
{
    uint64_t value = peek(machine, 0);
    machine->depth -= !machine->failed;
    return value;
}

static void push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
    const struct registers *registers = machine->frame->registers;
    /* Only the integer registers have their DWARF numbers. */
    register_mask usable = registers->known & machine->frame->cpu->general;
    machine->failed |= number >= MAX_REGISTERS || !(usable & register_bit((unsigned)number));
    push(machine, register_get(registers, number) + offset);
}

static void dereference(struct machine *machine, uint64_t size)
{
    struct reader reader = reader_of(machine->frame->target);
    push(machine, read_uint(&reader, pop(machine), min_u64(size, WORD_SIZE)));
    machine->failed |= reader.failed;
}

static uint64_t combine(struct machine *machine, unsigned operation)
{
    uint64_t b = pop(machine), a = pop(machine);
    switch (operation) {
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_shl:
        return b < WORD_BITS ? a << b : 0;
    case DW_OP_shr:
        return b < WORD_BITS ? a >> b : 0;
    case DW_OP_eq:
        return a == b;
    case DW_OP_ne:
        return a != b;
    case DW_OP_ge:
        return (int64_t)a >= (int64_t)b;
    case DW_OP_gt:
        return (int64_t)a > (int64_t)b;
    case DW_OP_le:
        return (int64_t)a <= (int64_t)b;
    case DW_OP_lt:
        return (int64_t)a < (int64_t)b;
    default:
        machine->failed = true;
        return 0;
    }
}

static void execute(struct machine *machine, const Dwarf_Op *operation)
{
    switch (operation->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        push(machine, operation->atom - DW_OP_lit0);
        break;
    case DW_OP_const1u ... DW_OP_consts:
        push(machine, operation->number);
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        push_register(machine, operation->atom - DW_OP_breg0, operation->number);
        break;
    case DW_OP_bregx:
        push_register(machine, operation->number, operation->number2);
        break;
    case DW_OP_regx:
        push_register(machine, operation->number, 0);
        break;
    case DW_OP_call_frame_cfa:
        push(machine, machine->frame->cfa);
        break;
    case DW_OP_plus_uconst:
        push(machine, pop(machine) + operation->number);
        break;
    case DW_OP_deref:
        dereference(machine, WORD_SIZE);
        break;
    case DW_OP_deref_size:
        dereference(machine, operation->number);
        break;
    case DW_OP_dup:
        push(machine, peek(machine, 0));
        break;
    case DW_OP_over:
        push(machine, peek(machine, 1));
        break;
    case DW_OP_drop:
        pop(machine);
        break;
    case DW_OP_nop:
    case DW_OP_stack_value:
        break;
    default:
        push(machine, combine(machine, operation->atom));
    }
}

bool evaluate_dwarf(const struct expression_frame *frame, struct expression expression,
                    uint64_t *result)
{
    struct machine machine;
    machine.frame = frame;
    machine.depth = 0;
    machine.failed = false;
    for (size_t i = 0; i < expression.count && !machine.failed; i++)
        execute(&machine, &expression.operations[i]);
    *result = pop(&machine);
    return !machine.failed;
}
