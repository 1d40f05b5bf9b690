/* What the parts of the data-flow analysis share: a method as basic blocks of resolved steps. */
#pragma once

#include "java/flow/flow.h"

/* An instruction, with what its constant pool operand means for the operand stack. */
struct step {
    struct bytecode code;
    uint16_t pops;      /* slots */
    origin_id constant; /* that it pushes */
    uint8_t pushes;     /* a stack type, or 0 */
    uint8_t boxes;      /* the primitive type, when it calls that type's valueOf */
};

struct slot {
    origin_id origin, copy; /* as in struct flow_value */
    uint8_t type;
};

/* The locals, then the operand stack. */
struct state {
    struct slot *slots;
    uint32_t depth;
};

typedef LIST(struct block *) block_list;

/* Steps that run in a row, under the same exception handlers. */
struct block {
    const struct step *first, *end;
    block_list successors, handlers;
    struct state entry; /* has no slots until a path reaches the block */
    bool pending;       /* the entry has changed since the block was last followed */
    uint64_t *live;     /* a bit for each local, on entry */
};

struct flow {
    struct arena *arena;
    const struct java_method *method;
    LIST(struct step) steps;
    LIST(struct block) blocks; /* in the order of the code */
    struct origins origins;
    struct state working; /* has room for the deepest stack */
    uint64_t work, memory;
};

/* These count what one method may cost, and are false once it is too much. */
bool flow_spend_work(struct flow *flow, uint64_t slots);
bool flow_spend_memory(struct flow *flow, uint64_t bytes);

bool flow_read_steps(struct flow *flow, const struct java_code *code,
                     struct constant_source constants);
bool flow_find_blocks(struct flow *flow, const struct java_code *code);

/* Gives each block that can be reached its entry state. */
bool flow_follow_values(struct flow *flow);
/* Leaves in `working` the state before a step of a block that has an entry state. */
void flow_values_before(struct flow *flow, const struct block *block, const struct step *step);

bool flow_follow_liveness(struct flow *flow);
void flow_mark_live(const struct flow *flow, const struct block *block, const struct step *step,
                    struct flow_value *locals);

static inline enum action step_action(const struct step *step)
{
    return opcode_table[step->code.opcode].action;
}

/* The type that a step loads, stores or increments a local as. */
static inline enum java_type step_local_type(const struct step *step)
{
    return opcode_table[step->code.opcode].type;
}
