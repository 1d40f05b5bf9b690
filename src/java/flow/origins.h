/* Where a value came from: small expressions over constants, parameters and local variables. */
#pragma once

#include "base/map.h"
#include "java/model.h"
#include "java/opcodes.h"

enum origin_kind {
    ORIGIN_NUMBER,     /* bits; null when the type is a reference */
    ORIGIN_STRING,     /* literal, literal_size; bits is its pool index */
    ORIGIN_PARAMETER,  /* what the parameter in `slot` was on entry */
    ORIGIN_LOCAL,      /* what the local variable in `slot` holds now */
    ORIGIN_CONVERSION, /* of `operand`, by the instruction `conversion` */
    ORIGIN_BOX,        /* what valueOf gives for `operand`, taken as a `boxed` */
};

enum { MAX_ORIGIN_DEPTH = 4 }; /* conversions and boxes around one value */

struct origin {
    enum origin_kind kind;
    enum java_type type; /* as on the operand stack, where a boolean, byte, char or short is int */
    uint32_t slot;
    uint64_t bits;
    const uint8_t *literal;
    size_t literal_size;
    enum opcode conversion;
    enum java_type boxed;
    const struct origin *operand;
};

/* Equal origins have one number, which keeps a method's states small and quick to compare. */
typedef uint16_t origin_id;

enum { ORIGIN_UNKNOWN = 0 };

struct origins {
    struct arena *arena;
    LIST(const struct origin *) by_id;
    struct map by_hash;
};

/* ORIGIN_UNKNOWN when the table is full or the expression too deep. */
origin_id origin_intern(struct origins *origins, struct origin origin);

/* NULL for ORIGIN_UNKNOWN. */
static inline const struct origin *origin_of(const struct origins *origins, origin_id id)
{
    return id == ORIGIN_UNKNOWN ? NULL : origins->by_id.items[id - 1];
}

/* What is inside all of the conversions and boxes. */
static inline const struct origin *origin_root(const struct origin *origin)
{
    while (origin->operand)
        origin = origin->operand;
    return origin;
}

static inline enum java_type java_stack_type(enum java_type type)
{
    bool narrow =
        type == JAVA_BOOLEAN || type == JAVA_BYTE || type == JAVA_CHAR || type == JAVA_SHORT;
    return narrow ? JAVA_INT : type;
}
