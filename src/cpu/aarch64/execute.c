/* What an instruction does to the integer registers and the stack, as far as a trace needs. */
#include "cpu/aarch64/operation.h"
#include "cpu/trace.h"

struct word {
    uint64_t value;
    bool known;
};

static struct word get(const struct registers *registers, unsigned number)
{
    return (struct word){register_get(registers, number),
                         number == A64_ZERO || register_known(registers, number)};
}

static void set(struct registers *registers, unsigned number, struct word word)
{
    if (word.known && number != A64_ZERO)
        register_set(registers, number, word.value);
    else
        register_forget(registers, number);
}

static struct word second_operand(const struct registers *registers, const struct a64_operation *op)
{
    struct word word = get(registers, op->second);
    uint64_t sign = op->second_signed ? UINT64_C(1) << (op->second_bits - 1) : 0;
    uint64_t extended = ((word.value & UINT64_MAX >> (64 - op->second_bits)) ^ sign) - sign;
    return (struct word){op->immediate + (extended << op->shift), word.known};
}

static void calculate(struct registers *registers, const struct a64_operation *op)
{
    bool inserts = op->action == A64_INSERT;
    struct word a = get(registers, inserts ? op->result : op->first);
    struct word b = second_operand(registers, op);
    if (inserts)
        a.value &= ~((uint64_t)UINT16_MAX << op->shift);
    uint64_t result = op->action == A64_SUBTRACT ? a.value - b.value
                      : op->action == A64_AND    ? a.value & b.value
                      : op->action == A64_OR     ? a.value | b.value
                                                 : a.value + b.value;
    set(registers, op->result,
        (struct word){op->narrow ? (uint32_t)result : result, a.known && b.known});
}

static struct word load(const struct trace *trace, struct word address, unsigned size)
{
    struct word word = {0};
    word.known = size && address.known && trace_load(trace, address.value, &word.value);
    if (word.known)
        word.value &= UINT64_MAX >> 8 * (WORD_SIZE - size);
    return word;
}

static void transfer(struct trace *trace, const struct a64_operation *op)
{
    struct registers *registers = trace_writable_registers(trace);
    struct word base = get(registers, op->first), offset = second_operand(registers, op);
    struct word moved = {base.value + offset.value, base.known && offset.known};
    struct word address = op->post_indexed ? base : moved;
    const unsigned numbers[] = {op->result, op->pair};
    const struct word stored[] = {get(registers, op->result), get(registers, op->pair)};
    if (op->writes_back)
        set(registers, op->first, moved);
    for (size_t i = 0; i <= op->is_pair; i++, address.value += op->size) {
        if (op->action == A64_LOAD && numbers[i] != A64_ZERO)
            set(registers, numbers[i], load(trace, address, op->size));
        /* Narrow and vector stores never carry a return address, and would fill the shadow. */
        else if (op->action == A64_STORE && address.known && op->size == WORD_SIZE)
            trace_store(trace, address.value, stored[i].value, stored[i].known);
    }
}

/* Every far jump goes through a register. The instruction before it tells what kind it is. */
static enum trace_event kind_of_jump(const struct trace *trace, addr_t pc, unsigned number)
{
    uint8_t bytes[MAX_INSTRUCTION_SIZE];
    if (trace_fetch(trace, pc - A64_INSTRUCTION_SIZE, bytes) < A64_INSTRUCTION_SIZE)
        return TRACE_INDIRECT_JUMP;
    struct a64_operation before = a64_operation_at(bytes, pc - A64_INSTRUCTION_SIZE);
    if (before.result != number)
        return TRACE_INDIRECT_JUMP;
    if (before.action == A64_LOAD && before.second != A64_ZERO)
        return TRACE_TABLE_JUMP;
    bool is_constant =
        before.action == A64_INSERT ||
        (before.action == A64_ADD && before.first == number && before.second == A64_ZERO);
    return is_constant && register_known(trace_registers(trace), number) ? TRACE_NEXT
                                                                         : TRACE_INDIRECT_JUMP;
}

static void jump(struct trace *trace, const struct a64_operation *op)
{
    struct registers *registers = trace_writable_registers(trace);
    struct word target = get(registers, op->first);
    target.value = trace_unsigned(trace, target.value + op->immediate);
    set(registers, A64_PC, target);
}

bool a64_execute(struct trace *trace, const uint8_t *bytes, size_t size,
                 struct trace_effect *effect)
{
    if (size < A64_INSTRUCTION_SIZE)
        return false;
    struct registers *registers = trace_writable_registers(trace);
    addr_t pc = register_get(registers, A64_PC);
    struct a64_operation op = a64_operation_at(bytes, pc);
    register_set(registers, A64_PC, pc + A64_INSTRUCTION_SIZE);
    switch (op.action) {
    case A64_OTHER:
        registers->known &= ~op.written;
        return true;
    case A64_LOAD:
    case A64_STORE:
        transfer(trace, &op);
        return true;
    case A64_JUMP:
        effect->event = op.first == A64_ZERO ? TRACE_NEXT : kind_of_jump(trace, pc, op.first);
        jump(trace, &op);
        return true;
    case A64_RETURN:
        effect->event = TRACE_RETURN;
        jump(trace, &op);
        return true;
    case A64_BRANCH:
        effect->branch = op.immediate;
        return true;
    case A64_CALL:
        registers->known &= cpu_aarch64.callee_saved | register_bit(A64_SP) | register_bit(A64_PC);
        return true;
    case A64_TRAP:
        return false;
    default:
        calculate(registers, &op);
        return true;
    }
}
