/* Which object keeps which alive. Every strong path to an object passes through its dominator. */
#pragma once

#include "analysis/heap/graph/graph.h"

/* A node's turn in a depth-first search from the root, which has 0. A dominator comes earlier. */
typedef uint32_t place_t;

struct amount {
    uint64_t count, bytes;
};

/* The arrays go by place, and are in the graph's storage. */
struct dominators {
    place_t count;
    node_t *nodes;
    place_t *parents;   /* the nearest dominators */
    uint64_t *retained; /* the bytes that would go with it, its own included */
    struct amount reachable;
    struct amount soft; /* what only soft references keep */
};

struct dominators find_dominators(struct heap_graph *graph);
void release_dominators(struct heap_graph *graph, const struct dominators *tree);
