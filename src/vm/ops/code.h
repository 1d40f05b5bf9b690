/* What a back end says of its compilers, and of the code that it has generated. */
#pragma once

#include "vm/compiler.h"
#include "vm/ops/stacks.h"

struct vm;

struct code_label {
    addr_t address; /* an instruction boundary */
    const char *name;
};

/* Why compiled code gives up and returns to the interpreter, and what then becomes of the code. */
struct trap {
    const char *reason, *action;
};

/* A piece of generated code: a compiled method, a stub or a part of the interpreter. */
struct code_blob {
    const char *name;                 /* of a stub */
    const struct java_method *method; /* of a compiled method */
    const char *tier;
    int level;         /* of a compiled method: the VM's number for its tier, or NOT_RECORDED */
    int64_t id;        /* of its compilation, or NOT_RECORDED */
    const char *state; /* "not entrant" and the like; NULL while in use */
    int32_t osr_bci;   /* NO_BCI unless it is entered at a loop */
    bool in_interpreter;
    /* The instructions. Each range starts at a boundary; the second is for code split in two. */
    struct range ranges[2];
    addr_t entry; /* where compiled callers enter, with parameters as parameter_location says */
    LIST(struct code_label) labels;
    address_list objects;  /* that the code refers to */
    address_list metadata; /* classes and methods that the code refers to */
    /*
     * Only of the stub that a trap calls. False unless the instruction, one of those before such a
     * call, is the one that sets the stub's argument.
     */
    bool (*read_trap)(struct vm *vm, const uint8_t *instruction, size_t length, struct trap *trap);
};

typedef LIST(const struct code_blob *) code_blob_list;

struct inline_level {
    const struct java_method *method;
    int32_t bci;
};

/* The bytecode that the instruction ending at `address` belongs to, innermost method first. */
struct code_position {
    addr_t address;
    LIST(struct inline_level) levels;
};

typedef LIST(struct code_position) code_position_list;

struct code_ops {
    /* False unless the thread is compiling a method. */
    bool (*compiling)(struct vm *vm, const struct vm_thread *thread,
                      struct vm_compilation *compilation);
    void (*compiler_state)(struct vm *vm, struct compiler_state *state);
    /* `state` starts as method_state_unknown(). False when the method's records are unreadable. */
    bool (*method_state)(struct vm *vm, const struct java_method *method,
                         struct method_state *state);
    /* The option that keeps the compilers away from a method. */
    const char *(*exclusion)(struct vm *vm, const struct java_method *method);
    const struct code_blob *(*code_at)(struct vm *vm, addr_t address);
    void (*compiled_versions)(struct vm *vm, const struct java_method *method,
                              code_blob_list *versions);
    /* Sorted by address. */
    void (*code_positions)(struct vm *vm, const struct code_blob *blob,
                           code_position_list *positions);
    /*
     * Where the parameters, `this` first, are at a compiled method's entry. A memory location's
     * address is its offset from sp at that point.
     */
    void (*parameter_locations)(struct vm *vm, const enum java_type *types, size_t count,
                                struct value_location *locations);
};
