#include "analysis/heap/graph/loaders.h"

enum { SHOWN_PATHS = 3 };

static bool may_repeat(const struct graph_class *class)
{
    return class->can_unload && class->loader_name && !class->java->element_type;
}

static node_t loader_node(const struct heap_graph *graph, const struct graph_class *class)
{
    return number_at(&graph->numbering, class->loader);
}

uint64_t count_copy(struct arena *arena, struct map *copies, const char *class_name)
{
    uint64_t key = hash_text(0, class_name);
    uint64_t *count = map_get(copies, key) ?: ARENA_NEW(arena, uint64_t);
    map_put(arena, copies, key, count);
    return ++*count;
}

struct repeated_loaders find_repeated_loaders(struct heap_graph *graph, uint64_t least_copies)
{
    SCRATCH_ARENA(scratch);
    const struct graph_class *first = graph->classes + 1,
                             *end = graph->classes + graph->class_count;
    struct repeated_loaders found = {0};
    struct path_search search = path_search_open(graph);
    struct map copies = {0};
    for (const struct graph_class *class = first; class < end; class ++) {
        if (!may_repeat(class) || !path_search_reaches(&search, loader_node(graph, class)))
            continue;
        uint64_t count = count_copy(&scratch, &copies, class->java->name);
        if (count > found.copies) {
            found.copies = count;
            found.class_name = class->java->name;
        }
    }
    if (found.copies >= least_copies) {
        uint64_t *wanted = stored_bits(&graph->storage, graph->node_count);
        for (const struct graph_class *class = first; class < end; class ++) {
            const uint64_t *count = map_get(&copies, hash_text(0, class->java->name));
            if (count && *count >= least_copies && may_repeat(class) &&
                path_search_reaches(&search, loader_node(graph, class)))
                set_bit(wanted, loader_node(graph, class));
        }
        for (const struct graph_class *class = first; class < end; class ++)
            found.classes += has_bit(wanted, loader_node(graph, class));
        found.paths = merge_paths(&search, wanted, SHOWN_PATHS);
        storage_release(&graph->storage, wanted);
    }
    path_search_close(&search);
    return found;
}
