/* Evaluates the DWARF expressions of call frame information, and of variables. */
#pragma once

#include "target/target.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct expression {
    const Dwarf_Op *operations;
    size_t count;
};

/*
 * A variable's expression refers to nothing else in its file, and captures store it so. It has
 * these operations of our own. One that has a type has it in `number2`, as stack_type gives it;
 * DW_OP_const_type and DW_OP_implicit_value have their bytes in `number`.
 */
enum {
    OP_JUMP = 0xe8, /* by so many operations */
    OP_JUMP_IF,
    OP_ARGUMENT, /* what the caller passed, in the register of that DWARF number or by another key
                  */
};

/* 0 is the type of an address. */
static inline uint64_t stack_type(uint64_t encoding, uint64_t size)
{
    return encoding << 32 | min_u64(size, UINT32_MAX);
}

static inline bool names_register(const Dwarf_Op *operation, uint64_t *number)
{
    bool is_short = operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31;
    *number = is_short ? (uint64_t)operation->atom - DW_OP_reg0 : operation->number;
    return is_short || operation->atom == DW_OP_regx;
}

struct expression_frame {
    struct target *target;
    const struct cpu *cpu;
    const struct registers *registers;
    addr_t cfa;
    /* For variables. Like the cfa, the base is 0 when it is not known. */
    addr_t base, bias;
    bool (*argument)(void *context, uint64_t key, uint64_t *value);
    void *context;
};

/* Ours for one of DWARF's, or NO_REGISTER. */
unsigned register_of_dwarf(const struct cpu *cpu, uint64_t number);

/* The value left on the stack. False when it needs what is not known, or is malformed. */
bool evaluate_dwarf(const struct expression_frame *frame, struct expression expression,
                    uint64_t *result);
