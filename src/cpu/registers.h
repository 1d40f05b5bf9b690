/* A register set in which each register is known or not. Numbers are the CPU's DWARF numbers. */
#pragma once

#include "base/arena.h"

enum { MAX_REGISTERS = 65, NO_REGISTER = MAX_REGISTERS };

/* Bit n stands for register n. */
typedef unsigned __int128 register_mask __attribute__((aligned(sizeof(uint64_t))));

struct registers {
    register_mask known;
    uint64_t value[MAX_REGISTERS]; /* of a vector register, the low 64 bits */
};

/* The known registers alone, as a frame keeps them. */
struct packed_registers {
    register_mask known;
    const uint64_t *values;
};

static inline register_mask register_bit(unsigned number)
{
    return number < MAX_REGISTERS ? (register_mask)1 << number : 0;
}

/* The mask must not be empty. */
static inline unsigned first_register(register_mask mask)
{
    uint64_t low = (uint64_t)mask;
    return (unsigned)(low ? __builtin_ctzll(low) : 64 + __builtin_ctzll((uint64_t)(mask >> 64)));
}

static inline bool register_known(const struct registers *registers, unsigned number)
{
    return registers->known & register_bit(number);
}

/* Zero when unknown. */
static inline uint64_t register_get(const struct registers *registers, unsigned number)
{
    return register_known(registers, number) ? registers->value[number] : 0;
}

static inline void register_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->value[number] = value;
    registers->known |= register_bit(number);
}

static inline void register_forget(struct registers *registers, unsigned number)
{
    registers->known &= ~register_bit(number);
}

struct packed_registers registers_pack(struct arena *arena, const struct registers *registers);
bool packed_register(const struct packed_registers *packed, unsigned number, uint64_t *value);
