/*
 * Finds a frame's caller where no table says how: in a prologue, an epilogue or a stub. It follows
 * the instructions forward from the pc, along every branch, working out the registers and the stack
 * as they will be. Sooner or later a path returns, or reaches a place whose frame layout is known.
 * Calls are stepped over, and writes go to a shadow of the stack, never to the target.
 */
#pragma once

#include "cpu/cpu.h"

enum trace_event {
    TRACE_NEXT,          /* the instruction at the pc is about to run */
    TRACE_RETURN,        /* the pc, if known, is the return address, and sp is the caller's */
    TRACE_JUMP_OUT,      /* the pc is outside the code being followed */
    TRACE_INDIRECT_JUMP, /* through a register or a pointer; the pc may be unknown */
    TRACE_TABLE_JUMP,    /* through an indexed table */
};

enum trace_verdict {
    TRACE_GO_ON, /* to the next instruction, or after any other event to the next path */
    TRACE_DONE,
};

struct trace_plan {
    const struct cpu *cpu;
    struct range code; /* jumps are followed within this */
    void *memory;
    bool (*read)(void *memory, addr_t address, void *buffer, size_t size);
    void *visitor;
    enum trace_verdict (*visit)(void *visitor, enum trace_event event, const struct trace *trace);
    /* Optional: reads an instruction, of at most MAX_INSTRUCTION_SIZE bytes, in place of `read`. */
    bool (*fetch)(void *memory, addr_t address, uint8_t *bytes);
    /* TRACE_NEXT also comes where a path ends at an instruction that another has run. */
    bool visits_joins;
    addr_t signature_bits; /* of a return address */
};

/* True when a visit said TRACE_DONE; false when the paths or the budget ran out first. */
bool trace_from(const struct trace_plan *plan, const struct registers *start);

const struct registers *trace_registers(const struct trace *trace);
/* A word of memory as it will be at this point of the path. */
bool trace_load(const struct trace *trace, addr_t address, uint64_t *value);
/* Whether the path has written that word of the stack. */
bool trace_has_stored(const struct trace *trace, addr_t address);

/* For the CPUs' `execute`. */

struct trace_effect {
    enum trace_event event; /* TRACE_NEXT for any instruction that has a successor */
    addr_t branch;          /* where a conditional branch may go instead, or 0 */
};

struct registers *trace_writable_registers(struct trace *trace);
void trace_store(struct trace *trace, addr_t address, uint64_t value, bool known);
/* Reads an instruction into room for MAX_INSTRUCTION_SIZE bytes. Gives how many it read, or 0. */
size_t trace_fetch(const struct trace *trace, addr_t address, uint8_t *bytes);
addr_t trace_unsigned(const struct trace *trace, addr_t address);
