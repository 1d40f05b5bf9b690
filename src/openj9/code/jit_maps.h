/* A compiled method's maps: at certain instructions, the bytecode and the live references. */
#pragma once

#include "base/cursor.h"

enum { NO_SITE = -1 };

struct map_format {
    bool wide_offsets;
    bool internal_pointers;
    uint16_t slot_bytes; /* in a set of the frame's slots, which has one bit to spare */
};

/* A place in the bytecode of the compiled method, or of the method inlined at a call site. */
struct jit_position {
    int32_t site;
    uint32_t bci;
    bool has_monitors; /* only in a call site's own position */
};

struct jit_map {
    uint32_t offset; /* from the start of the code. The map holds until the next one. */
    struct jit_position position;
    uint16_t registers;        /* those that hold references, a bit each in the compiler's order */
    const uint8_t *references; /* a set of slots; NULL before the first map that has one */
    const uint8_t *monitors;   /* a set of slots; NULL when it is empty */
};

struct jit_position jit_position_of(uint32_t word);
size_t max_jit_map_size(const struct map_format *format);
/* Turns a map into the next. Start with a zeroed one. */
bool next_jit_map(struct cursor *maps, const struct map_format *format, struct jit_map *map);

static inline bool slot_set_has(const uint8_t *set, uint32_t slot)
{
    return set && set[slot / 8] >> slot % 8 & 1;
}
