/* Compiled methods. OpenJ9 calls one compilation a body, and its record a J9JITExceptionTable. */
#pragma once

#include "openj9/code/jit_maps.h"
#include "openj9/metadata/methods.h"

struct jit_body {
    addr_t address;
    const struct j9_method *method;
    struct range warm, cold;
    addr_t entry; /* for compiled callers; the interpreter enters at the start */
    const char *tier;
    bool recompiled;
    uint64_t frame_size;      /* from sp up to the frame's base, which holds the return address */
    uint32_t saved_registers; /* bits, in OpenJ9's numbering */
    uint64_t save_area;       /* its distance below the base */

    /* A set of slots has the parameters that may hold references, then the frame's own. */
    int32_t parameter_base, local_base; /* from the frame's base */
    uint32_t parameter_slots;
    struct map_format format;
    addr_t atlas, sites;
    LIST(struct jit_map) maps; /* read on first use */
    bool maps_read, maps_whole;
};

typedef LIST(struct jit_body *) jit_body_list;

struct jit_level {
    const struct j9_method *method;
    int32_t bci;
    int32_t site; /* at which the method is inlined; NO_SITE for the compiled method */
};

typedef LIST(struct jit_level) jit_level_list;

/* NULL for a number that is no level. */
const char *jit_tier_name(uint32_t hotness);

/* The body whose code holds the address, or NULL. */
struct jit_body *jit_body_at(struct j9 *j9, addr_t pc);
bool jit_in_code_cache(struct j9 *j9, addr_t pc);
/* The bodies of one method; with 0, those of every method. */
void jit_bodies(struct j9 *j9, addr_t method, jit_body_list *bodies);

/* Fills in the body's maps. False when some cannot be read. */
bool jit_read_maps(struct j9 *j9, struct jit_body *body);
/* The map that holds at an address, or NULL. */
const struct jit_map *jit_map_at(struct j9 *j9, struct jit_body *body, addr_t pc);
/* The methods at a position, innermost first. */
bool jit_levels(struct j9 *j9, const struct jit_body *body, struct jit_position position,
                struct arena *arena, jit_level_list *levels);
/* The set of slots in which one level keeps the objects that it locks; NULL when it is empty. */
const uint8_t *jit_monitor_slots(struct j9 *j9, const struct jit_body *body, int32_t site);
