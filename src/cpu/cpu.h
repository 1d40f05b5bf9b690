/* What differs between CPUs. The target's CPU picks the table, whatever we run on. */
#pragma once

#include "cpu/instruction.h"
#include "cpu/registers.h"
#include "cpu/system_call.h"

enum { WORD_SIZE = 8, SYSTEM_CALL_ARGUMENTS = 6 };

/* Where a value can be had: it is a constant, or in a register that calls preserve. */
struct kept_value {
    bool is_constant;
    addr_t constant;
    unsigned register_number;
};

struct trace;
struct trace_effect;

/* How a CPU's code reads the target. */
struct memory_access {
    void *memory;
    bool (*read)(void *memory, addr_t address, void *buffer, size_t size);
};

struct cpu {
    const char *name;
    unsigned elf_machine;
    unsigned pc, sp, fp;        /* register numbers */
    unsigned link;              /* in which a call leaves its return address, or NO_REGISTER */
    unsigned call_pushes;       /* bytes; none where there is such a register */
    unsigned result;            /* the register in which a function or a system call returns */
    register_mask callee_saved; /* the integer registers that a C call preserves */
    register_mask general;      /* the integer registers, pc included */
    unsigned first_vector, dwarf_first_vector; /* its number here, and in DWARF */
    bool signs_returns; /* a return address may have a signature in its unused high bits */
    const char *signature_mask_name; /* of gdb's register for those bits, or NULL */
    bool traps_as_breakpoints;       /* the instruction that C code traps with raises SIGTRAP */
    unsigned instruction_alignment;
    const char *thread_pointer_name; /* as gdb has it */
    unsigned pthread_reach;          /* how far below the thread pointer its pthread_t may be */
    unsigned thread_pointer_note;    /* its register set, or 0 if it is in the general one */
    const char *loader_directory;
    unsigned system_call_arguments[SYSTEM_CALL_ARGUMENTS];
    enum call_numbering call_numbering;
    unsigned register_count;
    const char *const *register_names;

    /* The kernel's general and floating-point register sets, as in ptrace and in core notes. */
    size_t general_set_size, float_set_size;
    void (*load_general_set)(const void *set, struct registers *registers, addr_t *thread_pointer);
    void (*load_float_set)(const void *set, struct registers *registers);
    /* What is not known becomes zero. */
    void (*store_general_set)(void *set, const struct registers *registers, addr_t thread_pointer);
    /* The call that a stopped thread was in, or NO_SYSTEM_CALL. */
    struct system_call (*find_system_call)(struct memory_access access, const void *set);

    /* How far above the sp of a signal frame the kernel puts the siginfo_t. */
    size_t signal_info_offset;
    /*
     * Optional, for a kernel whose signal frames have no unwind data. If the pc is in the code that
     * handlers return to, this sets the registers to those of the code that was interrupted.
     */
    bool (*leave_signal_frame)(struct memory_access access, struct registers *registers);
    /* Optional. Adds the vector registers that the signal frame at `sp` has saved. */
    void (*load_signal_vectors)(struct memory_access access, addr_t sp,
                                struct registers *registers);
    /* Optional. Whether a thread has not yet run, where its unwind data is still its creator's. */
    bool (*is_just_cloned)(const struct registers *registers);

    /*
     * False when the bytes are no instruction. `address` is where they are in the target. An
     * instruction that begins to build a value gets all of it, from the bytes that follow.
     */
    bool (*decode)(const uint8_t *bytes, size_t size, addr_t address,
                   struct instruction *instruction);
    /* Fills in a decoded instruction's text. Gives what keeps it from being more than a number. */
    const char *(*spell)(const uint8_t *bytes, struct instruction *instruction);
    /* The optional part of the instruction set that the instruction is from, or NULL. */
    const char *(*needed_extension)(const uint8_t *bytes, size_t size);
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

#define READABLE_CPUS "x86-64 and AArch64"

static inline bool is_thread_pointer_of(const struct cpu *cpu, addr_t pointer, addr_t pthread)
{
    return pthread && pointer - pthread <= cpu->pthread_reach;
}
