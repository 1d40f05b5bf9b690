/* Chooses the few places where memory piles up. None of them is inside another. */
#pragma once

#include "analysis/heap/graph/dominators.h"

/* One object; or the values of a ThreadLocal; or objects of a class that have no one holder. */
struct pile {
    place_t largest;
    node_t thread_local; /* or ROOT_NODE */
    uint64_t retained_bytes;
    LIST(place_t) members;
};

typedef LIST(struct pile) pile_list;

/* The largest first. Each has at least a hundredth of what is reachable. */
pile_list find_piles(struct heap_graph *graph, const struct dominators *tree, struct arena *arena);
