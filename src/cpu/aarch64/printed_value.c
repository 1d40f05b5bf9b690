/* Follows copies between registers, through code that has one way in, up to a pc. */
#include "cpu/aarch64/operation.h"
#include "cpu/listing.h"

enum { FORMAT = A64_X0 + 1, PRINTED = A64_X0 + 2 };

/* A constant, or an unknown value that is told from the others by its number. */
struct term {
    bool is_constant;
    uint64_t number;
};

struct state {
    struct term registers[A64_PC], printed;
    uint64_t terms;
};

static void forget(struct state *state, register_mask registers)
{
    for (unsigned i = 0; i < COUNT_OF(state->registers); i++)
        if (registers & register_bit(i))
            state->registers[i] = (struct term){false, ++state->terms};
}

static void note(struct state *state, const struct a64_operation *op, addr_t format)
{
    struct term *registers = state->registers;
    bool whole = !op->narrow && op->result != A64_ZERO;
    if (op->action == A64_CALL) {
        if (registers[FORMAT].is_constant && registers[FORMAT].number == format)
            state->printed = registers[PRINTED];
        forget(state, ~cpu_aarch64.callee_saved);
    } else if (whole && op->action == A64_ADDRESS) {
        registers[op->result] = (struct term){true, op->immediate};
    } else if (whole && op->action == A64_ADD && op->second == A64_ZERO && op->first != A64_ZERO &&
               registers[op->first].is_constant) {
        registers[op->result] = (struct term){true, registers[op->first].number + op->immediate};
    } else if (whole && op->action == A64_OR && op->first == A64_ZERO && op->second != A64_ZERO &&
               !op->shift) {
        registers[op->result] = registers[op->second];
    } else {
        forget(state, op->written);
    }
}

bool a64_find_printed_value(const uint8_t *bytes, struct range function, addr_t pc, addr_t format,
                            struct kept_value *value)
{
    struct state state = {0};
    forget(&state, cpu_aarch64.general);
    for (addr_t at = last_join(&cpu_aarch64, bytes, function, pc); at + A64_INSTRUCTION_SIZE <= pc;
         at += A64_INSTRUCTION_SIZE) {
        struct a64_operation op = a64_operation_at(bytes + (at - function.start), at);
        note(&state, &op, format);
    }
    *value = (struct kept_value){state.printed.is_constant, state.printed.number, 0};
    for (unsigned i = 0; i < COUNT_OF(state.registers) && !value->is_constant; i++) {
        if (!state.registers[i].is_constant && state.registers[i].number == state.printed.number) {
            value->register_number = i;
            return true;
        }
    }
    return value->is_constant;
}
