#include "analysis/heap/graph/paths.h"

static inline void reach(struct path_search *search, node_t from, struct slots slots)
{
    for (; slots.next < slots.end; slots.next++) {
        node_t node = *slots.next;
        if (node >= FIRST_OBJECT_NODE && !search->reached_from[node]) {
            search->reached_from[node] = from + 1;
            search->queue[search->end++] = node;
        }
    }
}

static inline void advance(struct path_search *search)
{
    node_t node = search->queue[search->next++];
    if (node != search->shunned)
        reach(search, node, strong_slots(search->graph, node));
}

static void reach_all_roots(struct path_search *search)
{
    search->has_all_roots = true;
    reach(search, ROOT_NODE, all_slots(search->graph, ROOT_NODE));
}

/* To a programmer a static field is a root, so its class is no step. */
static struct path_search open_search(struct heap_graph *graph, node_t shunned)
{
    struct path_search search = {.graph = graph, .shunned = shunned};
    search.reached_from = STORED_ARRAY(&graph->storage, node_t, graph->node_count);
    search.queue = STORED_ARRAY(&graph->storage, node_t, graph->node_count);
    struct slots roots = all_slots(graph, ROOT_NODE);
    reach(&search, ROOT_NODE, (struct slots){roots.next, roots.next + graph->class_roots});
    for (uint64_t classes = search.end; search.next < classes;)
        advance(&search);
    reach(&search, ROOT_NODE, (struct slots){roots.next, roots.next + graph->lasting_roots});
    return search;
}

struct path_search path_search_open(struct heap_graph *graph)
{
    return open_search(graph, ROOT_NODE);
}

void path_search_close(const struct path_search *search)
{
    storage_release(&search->graph->storage, search->reached_from);
    storage_release(&search->graph->storage, search->queue);
}

bool path_search_reaches(struct path_search *search, node_t node)
{
    while (!search->reached_from[node] && (search->next < search->end || !search->has_all_roots))
        search->next < search->end ? advance(search) : reach_all_roots(search);
    return search->reached_from[node];
}

void path_search_finish(struct path_search *search)
{
    path_search_reaches(search, ROOT_NODE);
}

static bool refers_to(const struct heap_graph *graph, node_t from, node_t to)
{
    for (struct slots slots = strong_slots(graph, from); slots.next < slots.end; slots.next++)
        if (*slots.next == to)
            return true;
    return false;
}

path_list paths_to(struct heap_graph *graph, node_t node, size_t limit)
{
    struct arena *arena = &graph->vm->arena;
    struct path_search search = open_search(graph, node);
    reach_all_roots(&search);
    path_list paths = {0};
    if (path_search_reaches(&search, node)) {
        node_t first = node_before(&search, node);
        LIST_ADD(arena, &paths, describe_path(&search, first, node));
        if (first != ROOT_NODE && paths.count < limit && refers_to(graph, ROOT_NODE, node))
            LIST_ADD(arena, &paths, describe_path(&search, ROOT_NODE, node));
        for (uint64_t i = 0; i < search.end && paths.count < limit; i++) {
            node_t from = search.queue[i];
            if (i == search.next)
                advance(&search);
            if (from != node && from != first && refers_to(graph, from, node))
                LIST_ADD(arena, &paths, describe_path(&search, from, node));
        }
    }
    path_search_close(&search);
    return paths;
}

struct slot_role slot_role(const struct heap_graph *graph, node_t node, const struct links *links,
                           uint64_t index)
{
    const struct graph_class *class = node_class(graph, node);
    if (index < class->fields.count)
        return (struct slot_role){.field = class->fields.items[index]};
    uint64_t first_link = class->fields.count + class->can_unload;
    if (links && index >= first_link && index - first_link < links->list.count)
        return (struct slot_role){.link = &links->list.items[index - first_link]};
    struct slots slots = all_slots(graph, node);
    bool is_class = class->can_unload && slots.next + index + 1 == slots.end;
    return (struct slot_role){.is_element = class->has_elements && !is_class};
}
