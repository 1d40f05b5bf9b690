/*
 * Listings of generated and native code, in the VM's arena. Making one reads the target's memory.
 * Symbols and source lines come later, from annotate_listing, when a live target runs again.
 */
#pragma once

#include "vm/vm.h"

struct source_position {
    const struct java_method *method; /* NULL in native code */
    int32_t bci;
    const char *file; /* or NULL */
    int line;         /* or 0 */
};

/* What an operand stands for: the VM's name for it, or else an address to look up in files. */
struct operand_note {
    const char *name;
    addr_t address;
};

/* An instruction, or a few bytes of data between instructions. */
struct code_line {
    addr_t address; /* the bci, in bytecode */
    const uint8_t *bytes;
    uint32_t length;
    const char *text;
    const char *comment;                    /* what its operands mean, and its source; or NULL */
    const char *label;                      /* or NULL */
    LIST(struct source_position) positions; /* innermost first; empty where none is recorded */
    LIST(struct operand_note) notes;
    struct trap trap;          /* of a call that deoptimizes; otherwise its reason is NULL */
    const char *trap_bytecode; /* at which the interpreter goes on; or NULL */
    bool current;
    bool unproven; /* as in struct code_piece */
};

struct parameter_place {
    const char *name, *descriptor;
    struct value_location location; /* as vm_ops.parameter_locations gives it */
};

struct listing {
    const char *name;                 /* NULL for native code, until it is annotated */
    const struct java_method *method; /* or NULL */
    const struct code_blob *blob;     /* NULL for native code and bytecode */
    const struct module *module;      /* of native code, or NULL */
    bool bytecode;
    LIST(struct parameter_place) parameters; /* at a compiled method's entry */
    LIST(struct code_line) lines;
};

/* Whether the address is in generated code or in an executable mapping. */
bool is_code(struct vm *vm, addr_t address);

/* A listing whose code cannot be read has no lines, and gives a partial warning. */
struct listing list_blob(struct vm *vm, const struct code_blob *blob);

/* The whole function, method or stub around an address, whose instruction is the current one. */
struct listing list_code_at(struct vm *vm, addr_t address);

/* At most `before` lines, the one at the frame's pc, and at most `after`. */
struct listing list_around_frame(struct vm *vm, const struct frame *frame, size_t before,
                                 size_t after);
