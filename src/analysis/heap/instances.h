/* The objects of some classes. `is_wanted` has a flag for each of vm_classes. */
#pragma once

#include "analysis/heap/graph/graph.h"

struct instances {
    uint64_t count, bytes;
    address_list first; /* the lowest addresses, in the VM's arena */
};

/* All that a walk meets, garbage too. */
struct instances walk_instances(struct survey *survey, const bool *is_wanted, size_t limit);
/* Those with a strong path from a root. */
struct instances reachable_instances(struct heap_graph *graph, const bool *is_wanted, size_t limit);
/* A bit for each node, in the graph's storage. */
uint64_t *mark_instances(struct heap_graph *graph, const bool *is_wanted);
