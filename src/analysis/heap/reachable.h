/* Finds the objects of a heap that cannot be walked, by following references from the roots. */
#pragma once

#include "analysis/heap/roots.h"
#include "vm/heap_walk.h"

struct reachable {
    struct address_set objects;
    uint64_t bytes; /* not counting what rounds their sizes up */
    bool whole;     /* every reference could be followed */
};

/* A collection keeps only what is softly reachable, and runs the cleaners of the rest. */
enum reach { THROUGH_ALL_REFERENCES, NOT_THROUGH_WEAK_ONES };

/* `expected_bytes` is for the progress alone. The caller frees the set. */
struct reachable find_reachable(const struct heap_plan *plan, const struct heap_roots *roots,
                                struct progress_sink progress, uint64_t expected_bytes,
                                enum reach how);
