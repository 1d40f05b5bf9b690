/* Decodes standard Java bytecode. */
#pragma once

#include "java/model.h"
#include "java/opcodes.h"

/* What follows an opcode. */
enum operand_form {
    FORM_NONE,
    FORM_BYTE,
    FORM_SHORT,
    FORM_LOCAL,
    FORM_INCREMENT,
    FORM_ARRAY_TYPE,
    FORM_NARROW_POOL,
    FORM_POOL,
    FORM_PADDED_POOL,
    FORM_DIMENSIONS,
    FORM_BRANCH,
    FORM_FAR_BRANCH,
    FORM_TABLE,
    FORM_LOOKUP,
    FORM_WIDE,
};

/* What an instruction does, as far as following values and control needs to know. */
enum action {
    ACTION_COMPUTE, /* pops and pushes, and nothing is known of the result */
    ACTION_NUMBER,  /* pushes `value` as its type; null for a reference */
    ACTION_LDC,
    ACTION_LOAD,
    ACTION_STORE,
    ACTION_INCREMENT,
    ACTION_DUPLICATE, /* copies the top `value` slots to below the top `pops` */
    ACTION_SWAP,
    ACTION_CONVERT,
    ACTION_CAST,
    ACTION_GET,
    ACTION_PUT,
    ACTION_INVOKE,
    ACTION_IF,
    ACTION_GOTO,
    ACTION_JSR,
    ACTION_RET,
    ACTION_SWITCH,
    ACTION_EXIT,
};

struct opcode_info {
    const char *name;
    enum operand_form form;
    enum action action;
    uint8_t pops;        /* operand stack slots, besides those that a descriptor adds */
    enum java_type type; /* of what it pushes or stores; 0 for nothing, or when the pool says */
    int8_t implied;      /* the number or the local that the opcode itself stands for */
};

extern const struct opcode_info opcode_table[OPCODE_COUNT];

struct bytecode {
    uint32_t bci, length;
    enum opcode opcode; /* after `wide`, the one that it modifies */
    uint32_t local;
    int32_t value;   /* a number, an increment, a pool index, an array type or dimensions */
    uint32_t target; /* of a branch, or a switch's default; not checked against the code */
    uint32_t case_count;
};

struct switch_case {
    int32_t key;
    uint32_t target;
};

/* False for an opcode that is not standard, or an instruction that does not fit in the code. */
bool bytecode_decode(const uint8_t *code, uint32_t size, uint32_t bci, struct bytecode *decoded);

/* One of the `case_count` cases of a decoded switch. */
struct switch_case bytecode_case(const uint8_t *code, const struct bytecode *decoded,
                                 uint32_t index);

/*
 * The length of the instruction at `bci`, taking its opcode to be `opcode`, so that a VM can step
 * through code that it has rewritten. 0 for an opcode that is not standard, or an instruction that
 * does not fit in the code.
 */
uint32_t bytecode_length(uint8_t opcode, const uint8_t *code, uint32_t size, uint32_t bci);

static inline bool form_has_pool_operand(enum operand_form form)
{
    return form == FORM_NARROW_POOL || form == FORM_POOL || form == FORM_PADDED_POOL ||
           form == FORM_DIMENSIONS;
}
