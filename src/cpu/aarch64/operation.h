/*
 * What an instruction does to the integer registers and to control. Capstone is not used for this:
 * it is slow to load, and its version 4 refuses the atomic and SVE instructions that HotSpot emits.
 */
#pragma once

#include "cpu/aarch64/aarch64.h"

/* As an operand, beside the registers' own numbers. */
enum { A64_ZERO = NO_REGISTER };

enum a64_action {
    A64_OTHER,    /* its results are not followed */
    A64_CONSTANT, /* result = immediate */
    A64_ADDRESS,  /* the same, worked out from the pc */
    A64_INSERT,   /* result gets 16 bits of immediate, at `shift` */
    A64_ADD,      /* result = first + second operand */
    A64_SUBTRACT,
    A64_AND,
    A64_OR,
    A64_LOAD, /* of result and `pair`, at first + second operand */
    A64_STORE,
    A64_JUMP, /* to immediate, or to first unless that is A64_ZERO */
    A64_BRANCH,
    A64_CALL,
    A64_RETURN,
    A64_TRAP,
};

struct a64_operation {
    enum a64_action action;
    register_mask written;
    unsigned result, pair, first;
    /* The second operand is the immediate, plus this register after extending and shifting it. */
    unsigned second, second_bits, shift;
    bool second_signed;
    uint64_t immediate;
    bool narrow;  /* the result has 32 bits */
    bool is_page; /* an address to which a later instruction adds the low 12 bits */
    /* Of a load or a store: */
    unsigned size; /* in bytes, of each integer register; 0 when the data is not followed */
    bool is_pair, writes_back, post_indexed;
};

struct a64_operation a64_operation(uint32_t word, addr_t address);
/* The one whose bytes are there, which must be four. */
struct a64_operation a64_operation_at(const uint8_t *bytes, addr_t address);
