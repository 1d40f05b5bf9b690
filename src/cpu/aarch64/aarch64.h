#pragma once

#include "cpu/cpu.h"

/* DWARF register numbers, except that the vector registers follow on from the pc. */
enum a64_register {
    A64_X0, /* xN is A64_X0 + N */
    A64_FP = 29,
    A64_LR,
    A64_SP,
    A64_PC,
    A64_V0,
    A64_REGISTER_COUNT = A64_V0 + 32,
};

enum { A64_INSTRUCTION_SIZE = 4 };

extern const struct cpu cpu_aarch64;

bool a64_decode(const uint8_t *bytes, size_t size, addr_t address, struct instruction *instruction);
const char *a64_spell(const uint8_t *bytes, struct instruction *instruction);
const char *a64_needed_extension(const uint8_t *bytes, size_t size);
bool a64_find_printed_value(const uint8_t *bytes, struct range function, addr_t pc, addr_t format,
                            struct kept_value *value);
bool a64_execute(struct trace *trace, const uint8_t *bytes, size_t size,
                 struct trace_effect *effect);
