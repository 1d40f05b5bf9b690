/* Class loaders that stay reachable though they define the same classes as many others. */
#pragma once

#include "analysis/heap/graph/paths.h"

struct repeated_loaders {
    struct merged_paths paths; /* to those loaders; none if there are none */
    const char *class_name;    /* one of the classes with the most copies */
    uint64_t copies;
    uint64_t classes; /* that those loaders define */
};

/* Gives how many classes of that name have been counted now. */
uint64_t count_copy(struct arena *arena, struct map *copies, const char *class_name);
/* A class counts from `least_copies` on. The result is in the VM's arena. */
struct repeated_loaders find_repeated_loaders(struct heap_graph *graph, uint64_t least_copies);
