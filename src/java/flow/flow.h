/*
 * Data-flow analysis of one method: at each instruction, the type of every slot, whether it will
 * be read again, and where its value came from. Each fact holds on every path to the instruction.
 */
#pragma once

#include "java/bytecode.h"
#include "java/flow/origins.h"

struct flow;

struct constant_source {
    /* What the operand of the instruction at `bci` refers to. */
    bool (*resolve)(void *context, const struct java_method *method, uint32_t bci,
                    struct java_constant *constant);
    void *context;
};

struct flow_value {
    /* A stack type; 0 if unset, the second half of a value, a return address or not agreed on. */
    enum java_type type;
    bool live;                   /* of a local: some path reads it before writing it */
    const struct origin *origin; /* made of a constant or a parameter; or NULL */
    const struct origin *copy;   /* made of a local that has not changed since; or NULL */
};

/* The state just before an instruction runs. */
struct flow_point {
    struct bytecode instruction;
    const struct flow_value *locals, *stack;
    uint32_t local_count, depth;
};

/* NULL when the code is malformed, or would take more time or memory than we allow one method. */
struct flow *flow_analyze(struct arena *arena, const struct java_method *method,
                          const struct java_code *code, struct constant_source constants);

/* In the flow's arena. NULL unless an instruction that can be reached starts at `bci`. */
const struct flow_point *flow_at(struct flow *flow, uint32_t bci);
