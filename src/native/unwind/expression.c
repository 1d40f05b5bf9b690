#include "native/unwind/expression.h"

#include "target/reader.h"

#include <limits.h>
#include <math.h>

enum { STACK_SIZE = 32, WORD_BITS = 64, MAX_STEPS = 10000 };

/* An integer's bits are extended as its type says. */
struct entry {
    uint64_t bits, type;
};

struct machine {
    const struct expression_frame *frame;
    struct entry stack[STACK_SIZE];
    size_t depth;
    bool failed;
};

static uint32_t size_of(uint64_t type)
{
    return type ? (uint32_t)type : WORD_SIZE;
}

static bool is_float(uint64_t type)
{
    return type >> 32 == DW_ATE_float;
}

static bool is_signed(uint64_t type)
{
    return !type || type >> 32 == DW_ATE_signed || type >> 32 == DW_ATE_signed_char;
}

static void push_typed(struct machine *machine, uint64_t bits, uint64_t type)
{
    uint32_t size = size_of(type);
    machine->failed |= machine->depth == STACK_SIZE || !size || size > WORD_SIZE ||
                       (is_float(type) && size != sizeof(float) && size != sizeof(double));
    if (machine->failed)
        return;
    unsigned spare = WORD_BITS - CHAR_BIT * size;
    bits = is_signed(type) ? (uint64_t)((int64_t)(bits << spare) >> spare) : bits << spare >> spare;
    machine->stack[machine->depth++] = (struct entry){bits, type};
}

static void push(struct machine *machine, uint64_t value)
{
    push_typed(machine, value, 0);
}

static struct entry peek(struct machine *machine, uint64_t down)
{
    machine->failed |= down >= machine->depth;
    return machine->failed ? (struct entry){0} : machine->stack[machine->depth - 1 - down];
}

static struct entry pop(struct machine *machine)
{
    struct entry entry = peek(machine, 0);
    machine->depth -= !machine->failed;
    return entry;
}

static void pick(struct machine *machine, uint64_t down)
{
    struct entry entry = peek(machine, down);
    push_typed(machine, entry.bits, entry.type);
}

/* Moves the top entry below so many others. */
static void sink(struct machine *machine, size_t count)
{
    peek(machine, count);
    for (size_t i = 1; i <= count && !machine->failed; i++) {
        struct entry *upper = &machine->stack[machine->depth - i], held = *upper;
        *upper = upper[-1];
        upper[-1] = held;
    }
}

static double real_of(struct entry entry)
{
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } value = {entry.bits};
    return size_of(entry.type) == sizeof(float) ? value.narrow : value.wide;
}

static void push_real(struct machine *machine, double real, uint64_t type)
{
    float narrow = (float)real;
    uint64_t bits = 0;
    if (size_of(type) == sizeof narrow)
        memcpy(&bits, &narrow, sizeof narrow);
    else
        memcpy(&bits, &real, sizeof real);
    push_typed(machine, bits, type);
}

unsigned register_of_dwarf(const struct cpu *cpu, uint64_t number)
{
    /* Beyond these, x86-64's numbers are not in one run. */
    uint64_t vectors = cpu->first_vector == cpu->dwarf_first_vector ? 16 : 32;
    if (number - cpu->dwarf_first_vector < vectors)
        return (unsigned)(number - cpu->dwarf_first_vector) + cpu->first_vector;
    return number < cpu->first_vector ? (unsigned)number : NO_REGISTER;
}

static uint64_t read_register(struct machine *machine, uint64_t number)
{
    unsigned ours = register_of_dwarf(machine->frame->cpu, number);
    machine->failed |= !register_known(machine->frame->registers, ours);
    return register_get(machine->frame->registers, ours);
}

static void dereference(struct machine *machine, uint64_t size, uint64_t type)
{
    struct reader reader = reader_of(machine->frame->target);
    push_typed(machine, read_uint(&reader, pop(machine).bits, min_u64(size, WORD_SIZE)), type);
    machine->failed |= reader.failed;
}

static void convert(struct machine *machine, uint64_t type)
{
    struct entry from = pop(machine);
    double real = is_float(from.type)                 ? real_of(from)
                  : from.type && is_signed(from.type) ? (double)(int64_t)from.bits
                                                      : (double)from.bits;
    bool fits = fabs(real) < 0x1p63;
    if (is_float(type))
        push_real(machine, real, type);
    else
        push_typed(machine, is_float(from.type) && fits ? (uint64_t)(int64_t)real : from.bits,
                   type);
    machine->failed |= is_float(from.type) && !is_float(type) && !fits;
}

static void combine_reals(struct machine *machine, unsigned operation, double a, struct entry b)
{
    machine->failed |= operation != DW_OP_plus && operation != DW_OP_minus &&
                       operation != DW_OP_mul && (operation != DW_OP_div || real_of(b) == 0);
    if (!machine->failed)
        push_real(machine,
                  operation == DW_OP_plus    ? a + real_of(b)
                  : operation == DW_OP_minus ? a - real_of(b)
                  : operation == DW_OP_mul   ? a * real_of(b)
                                             : a / real_of(b),
                  b.type);
}

static uint64_t divide(struct machine *machine, unsigned operation, uint64_t a, struct entry b)
{
    bool has_sign = is_signed(b.type) && (b.type || operation == DW_OP_div);
    machine->failed |= !b.bits || (has_sign && a == (uint64_t)INT64_MIN && b.bits == UINT64_MAX);
    if (machine->failed)
        return 0;
    if (operation == DW_OP_div)
        return has_sign ? (uint64_t)((int64_t)a / (int64_t)b.bits) : a / b.bits;
    return has_sign ? (uint64_t)((int64_t)a % (int64_t)b.bits) : a % b.bits;
}

static uint64_t combine_integers(struct machine *machine, unsigned operation, struct entry left,
                                 struct entry right)
{
    uint64_t a = left.bits, b = right.bits;
    unsigned spare = WORD_BITS - CHAR_BIT * size_of(left.type);
    switch (operation) {
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_div:
    case DW_OP_mod:
        return divide(machine, operation, a, right);
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_shl:
        return b < WORD_BITS ? a << b : 0;
    case DW_OP_shr:
        return b < WORD_BITS ? a << spare >> spare >> b : 0;
    case DW_OP_shra:
        return (uint64_t)((int64_t)(a << spare) >> spare >> min_u64(b, WORD_BITS - 1));
    default:
        machine->failed = true;
        return 0;
    }
}

static bool compare(unsigned operation, struct entry a, struct entry b)
{
    bool less = is_signed(a.type) ? (int64_t)a.bits < (int64_t)b.bits : a.bits < b.bits;
    if (a.bits == b.bits)
        return operation == DW_OP_eq || operation == DW_OP_le || operation == DW_OP_ge;
    return operation == DW_OP_ne || operation == (less ? DW_OP_lt : DW_OP_gt) ||
           operation == (less ? DW_OP_le : DW_OP_ge);
}

static void combine(struct machine *machine, unsigned operation)
{
    struct entry b = pop(machine), a = pop(machine);
    machine->failed |= is_float(a.type) != is_float(b.type);
    if (is_float(a.type))
        combine_reals(machine, operation, real_of(a), b);
    else if (operation >= DW_OP_eq && operation <= DW_OP_ne)
        push(machine, compare(operation, a, b));
    else
        push_typed(machine, combine_integers(machine, operation, a, b), a.type);
}

static void negate(struct machine *machine, bool only_negative)
{
    struct entry top = pop(machine);
    if (is_float(top.type))
        push_real(machine, only_negative ? fabs(real_of(top)) : -real_of(top), top.type);
    else
        push_typed(machine, only_negative && (int64_t)top.bits >= 0 ? top.bits : 0 - top.bits,
                   top.type);
}

/* Those that take nothing from the stack. */
static bool load(struct machine *machine, const Dwarf_Op *operation)
{
    const struct expression_frame *frame = machine->frame;
    uint64_t value = operation->number, type = 0;
    switch (operation->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        value = operation->atom - DW_OP_lit0;
        break;
    case DW_OP_const1u ... DW_OP_consts:
    case DW_OP_implicit_value:
        break;
    case DW_OP_const_type:
        type = operation->number2;
        break;
    case DW_OP_addr:
        value += frame->bias;
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        value += read_register(machine, operation->atom - DW_OP_breg0);
        break;
    case DW_OP_bregx:
        value = read_register(machine, value) + operation->number2;
        break;
    case DW_OP_regval_type:
        type = operation->number2;
        value = read_register(machine, value);
        break;
    case DW_OP_call_frame_cfa:
        value = frame->cfa;
        machine->failed |= !value;
        break;
    case DW_OP_fbreg:
        value += frame->base;
        machine->failed |= !frame->base;
        break;
    case OP_ARGUMENT:
        type = operation->number2;
        machine->failed |= !frame->argument || !frame->argument(frame->context, value, &value);
        break;
    default:
        if (!names_register(operation, &value))
            return false;
        value = read_register(machine, value);
    }
    push_typed(machine, value, type);
    return true;
}

/* Gives the distance to the next operation. */
static size_t execute(struct machine *machine, const Dwarf_Op *operation)
{
    struct entry top;
    switch (operation->atom) {
    case DW_OP_plus_uconst:
    case DW_OP_not:
        top = pop(machine);
        push_typed(machine, operation->atom == DW_OP_not ? ~top.bits : top.bits + operation->number,
                   top.type);
        break;
    case DW_OP_neg:
    case DW_OP_abs:
        negate(machine, operation->atom == DW_OP_abs);
        break;
    case DW_OP_deref:
        dereference(machine, WORD_SIZE, 0);
        break;
    case DW_OP_deref_size:
        dereference(machine, operation->number, 0);
        break;
    case DW_OP_deref_type:
        dereference(machine, operation->number, operation->number2);
        break;
    case DW_OP_convert:
        convert(machine, operation->number2);
        break;
    case DW_OP_reinterpret:
        push_typed(machine, pop(machine).bits, operation->number2);
        break;
    case DW_OP_dup:
    case DW_OP_over:
        pick(machine, operation->atom == DW_OP_over);
        break;
    case DW_OP_pick:
        pick(machine, operation->number);
        break;
    case DW_OP_swap:
    case DW_OP_rot:
        sink(machine, operation->atom == DW_OP_swap ? 1 : 2);
        break;
    case DW_OP_drop:
        pop(machine);
        break;
    case OP_JUMP:
        return operation->number;
    case OP_JUMP_IF:
        return pop(machine).bits ? operation->number : 1;
    case DW_OP_nop:
    case DW_OP_stack_value:
        break;
    default:
        if (!load(machine, operation))
            combine(machine, operation->atom);
    }
    return 1;
}

bool evaluate_dwarf(const struct expression_frame *frame, struct expression expression,
                    uint64_t *result)
{
    struct machine machine;
    machine.frame = frame;
    machine.depth = 0;
    machine.failed = false;
    for (size_t i = 0, steps = 0; i < expression.count && !machine.failed;) {
        i += execute(&machine, &expression.operations[i]);
        machine.failed |= i > expression.count || ++steps == MAX_STEPS;
    }
    *result = pop(&machine).bits;
    return !machine.failed;
}
