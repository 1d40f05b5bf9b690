/* What differs between CPUs. The target's CPU picks the table, whatever we run on. */
#pragma once

#include "arch/instruction.h"
#include "arch/registers.h"

enum { WORD_SIZE = 8 };

struct arch {
    const char *name;
    unsigned elf_machine;
    unsigned pc, sp, fp;   /* register numbers */
    uint64_t callee_saved; /* bits of the registers that a C call preserves */
    uint64_t general;      /* bits of the integer registers, pc included */
    unsigned register_count;
    const char *const *register_names;

    /* The kernel's general and floating-point register sets, as in ptrace and in core notes. */
    size_t general_set_size, float_set_size;
    void (*load_general_set)(const void *set, struct registers *registers, addr_t *thread_pointer);
    void (*load_float_set)(const void *set, struct registers *registers);

    /* False when the bytes are no instruction. `address` is where they are in the target. */
    bool (*decode)(const uint8_t *bytes, size_t size, addr_t address,
                   struct instruction *instruction);
};

/* NULL for a CPU that we cannot read. */
const struct arch *arch_for_machine(unsigned elf_machine);
