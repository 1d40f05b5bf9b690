#include "analysis/heap/instances.h"

#include "analysis/heap/graph/paths.h"
#include "base/worker.h"

struct __attribute__((aligned(CACHE_LINE_SIZE))) finder {
    const bool *is_wanted;
    struct address_set *found;
    uint64_t count, bytes;
};

static void find_instance(void *state, UNUSED struct heap_cursor *cursor,
                          const struct heap_object *object)
{
    struct finder *finder = state;
    if (!object->shape->class || !finder->is_wanted[object->shape->index])
        return;
    finder->count++;
    finder->bytes += object->size + object->outside_bytes;
    address_set_add(finder->found, object->address);
}

struct instances walk_instances(struct survey *survey, const bool *is_wanted, size_t limit)
{
    struct range rest = survey->plan.map.reserved;
    struct address_set found = address_set_over(rest);
    ON_OUT_OF_MEMORY(address_set_free, &found);
    struct finder team[MAX_HEAP_WORKERS];
    for (size_t i = 0; i < MAX_HEAP_WORKERS; i++)
        team[i] = (struct finder){.is_wanted = is_wanted, .found = &found};
    struct heap_visitor visitor = {find_instance, team, sizeof *team};
    survey_count_losses(survey, heap_walk(&survey->plan, visitor, survey->progress));
    struct instances instances = {0};
    for (size_t i = 0; i < MAX_HEAP_WORKERS; i++) {
        instances.count += team[i].count;
        instances.bytes += team[i].bytes;
    }
    while (instances.first.count < limit &&
           (rest.start = address_set_first(&found, rest)) < rest.end) {
        LIST_ADD(&survey->vm->arena, &instances.first, rest.start);
        rest.start += ADDRESS_SET_UNIT;
    }
    address_set_free(&found);
    return instances;
}

static bool is_instance(const struct heap_graph *graph, node_t node, const bool *is_wanted)
{
    return graph->nodes[node].class && is_wanted[graph->nodes[node].class - 1];
}

struct instances reachable_instances(struct heap_graph *graph, const bool *is_wanted, size_t limit)
{
    struct instances instances = {0};
    struct path_search search = path_search_open(graph);
    for (node_t node = FIRST_OBJECT_NODE; node < graph->node_count; node++) {
        if (!is_instance(graph, node, is_wanted) || !path_search_reaches(&search, node))
            continue;
        instances.bytes += node_bytes(graph, node);
        if (instances.count++ < limit)
            LIST_ADD(&graph->vm->arena, &instances.first, node_address(graph, node));
    }
    path_search_close(&search);
    return instances;
}

uint64_t *mark_instances(struct heap_graph *graph, const bool *is_wanted)
{
    uint64_t *bits = stored_bits(&graph->storage, graph->node_count);
    for (node_t node = FIRST_OBJECT_NODE; node < graph->node_count; node++)
        if (is_instance(graph, node, is_wanted))
            set_bit(bits, node);
    return bits;
}
