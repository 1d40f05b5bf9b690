/* What differs between CPUs. The target's CPU picks the table, whatever we run on. */
#pragma once

#include "cpu/instruction.h"
#include "cpu/registers.h"

enum { WORD_SIZE = 8, SYSTEM_CALL_ARGUMENTS = 6 };

/* Where a value can be had: it is a constant, or in a register that calls preserve. */
struct kept_value {
    bool is_constant;
    addr_t constant;
    unsigned register_number;
};

struct trace;
struct trace_effect;

struct cpu {
    const char *name;
    unsigned elf_machine;
    unsigned pc, sp, fp;   /* register numbers */
    unsigned result;       /* the register in which a system call returns */
    uint64_t callee_saved; /* bits of the registers that a C call preserves */
    uint64_t general;      /* bits of the integer registers, pc included */
    unsigned system_call_arguments[SYSTEM_CALL_ARGUMENTS];
    unsigned register_count;
    const char *const *register_names;

    /* The kernel's general and floating-point register sets, as in ptrace and in core notes. */
    size_t general_set_size, float_set_size;
    void (*load_general_set)(const void *set, struct registers *registers, addr_t *thread_pointer);
    void (*load_float_set)(const void *set, struct registers *registers);
    /* What is not known becomes zero. */
    void (*store_general_set)(void *set, const struct registers *registers, addr_t thread_pointer);

    /* How far above the sp of a signal frame the kernel puts the siginfo_t. */
    size_t signal_info_offset;

    /* False when the bytes are no instruction. `address` is where they are in the target. */
    bool (*decode)(const uint8_t *bytes, size_t size, addr_t address,
                   struct instruction *instruction);
    /*
     * In one C function, finds the last call before `pc` whose second argument is the constant
     * `format`, and says where its third argument still is at `pc`. False unless that is certain.
     */
    bool (*find_printed_value)(const uint8_t *bytes, struct range function, addr_t pc,
                               addr_t format, struct kept_value *value);
    /* Runs one instruction of a trace, and moves its pc. False when the path ends there. */
    bool (*execute)(struct trace *trace, const uint8_t *bytes, size_t size,
                    struct trace_effect *effect);
};

/* NULL for a CPU that we cannot read. */
const struct cpu *cpu_for_machine(unsigned elf_machine);
