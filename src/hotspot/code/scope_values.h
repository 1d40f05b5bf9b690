/* Decodes where a compiled frame keeps each Java value at a safepoint. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "hotspot/metadata/stream.h"

struct scope_value;
typedef LIST(const struct scope_value *) scope_value_list;

struct scope_value {
    enum scope_value_kind {
        SCOPE_DEAD,
        SCOPE_STACK,    /* number: the offset from sp, in stack units */
        SCOPE_REGISTER, /* number: HotSpot's for the register */
        SCOPE_NUMBER,   /* number: the bits of a constant */
        SCOPE_OOP,      /* number: an index into the method's oops, from 1; 0 is null */
        SCOPE_OBJECT,   /* scalar-replaced. parts: its class's mirror, then its fields */
        SCOPE_MERGE,    /* one of several. parts: a selector, a real object, then the candidates */
    } kind;
    enum { HOLDS_BITS, HOLDS_OOP, HOLDS_NARROW_OOP } holds; /* for a stack slot or a register */
    uint64_t number;
    scope_value_list parts; /* may lead back to this value */
};

struct scope_monitor {
    struct scope_value record; /* where its lock record is */
    const struct scope_value *owner;
    bool eliminated;
};

typedef LIST(struct scope_monitor) scope_monitor_list;

struct scope_decoder {
    struct arena *arena;
    struct stream stream;
    uint32_t narrow_oop_type; /* the number of that type of location in this release */
    struct map objects;       /* by id: those decoded so far */
    bool lacks_objects;       /* so a reference to one is to a value that is gone */
};

/* A counted list at an offset in the stream; offset 0 is the empty list. False if malformed. */
bool decode_scope_values(struct scope_decoder *decoder, uint32_t offset, scope_value_list *values);
bool decode_scope_monitors(struct scope_decoder *decoder, uint32_t offset,
                           scope_monitor_list *monitors);
