/*
 * ZGC moves objects while the program runs, and mends each reference only when it is next loaded.
 * A reference's colour says which relocation it predates; forwarding tables say where it went.
 */
#pragma once

#include "hotspot/state.h"

/* Sets heap.zgc and the heap's range, and tells the generational collector from the older one. */
void zgc_begin(struct hotspot *hs, addr_t collected_heap);

/*
 * Turns a reference into the object's present address, 0 for null. False when that is in doubt.
 * A generational reference that is `plain` has no colour of its own: `colour` is its holder's, or
 * 0.
 */
bool zgc_resolve(struct hotspot *hs, addr_t *reference, bool plain, uint32_t colour);

/* The colours of a thread's frames, which the collector brings up to date from the top down. */
struct stack_colours {
    size_t count;
    struct stack_colour {
        uint32_t colour;
        addr_t last_sp; /* of the frames that have it; 0 for all the rest */
    } bands[4];
};

struct stack_colours zgc_stack_colours(struct hotspot *hs, addr_t thread);
/* 0 when not known. */
uint32_t zgc_frame_colour(const struct stack_colours *colours, addr_t sp);
/* The colour of the objects that a compiled method refers to; 0 when not known. */
uint32_t zgc_code_colour(struct hotspot *hs, addr_t entry);
