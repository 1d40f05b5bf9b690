/* What holds the heap. Results are in the VM's arena. */
#pragma once

#include "analysis/heap/graph/dominators.h"
#include "analysis/heap/graph/paths.h"

struct held_class {
    const char *class_name, *loader;
    struct amount amount;
};

/* An object that a holder dominates. Its step has a `via` if the one above refers to it. */
struct held_object {
    struct step step;
    uint32_t depth; /* from 1 */
    uint64_t bytes;
    struct amount retained;
};

typedef LIST(struct held_object) held_object_list;

/* Of several objects, `object`, `path` and `parts` are the largest one's. */
struct holder {
    struct step object;
    const char *name; /* for a sentence */
    struct amount own, retained;
    struct path path;
    LIST(struct held_class) holds; /* the largest first */
    held_object_list parts;        /* each before what it dominates, and the largest first */
};

struct retention {
    struct amount reachable, soft;
    LIST(struct holder) holders; /* none if the object that was asked about is not reachable */
};

struct retention_request {
    node_t object;  /* or ROOT_NODE, for wherever memory piles up */
    size_t limit;   /* of holders, of classes in each, and of parts under each object */
    uint32_t depth; /* of parts */
};

struct retention find_holders(struct heap_graph *graph, struct retention_request request);
