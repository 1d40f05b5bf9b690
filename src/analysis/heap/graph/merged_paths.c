/*
 * Paths are alike if they pass through the same fields and classes. Indexes, keys, threads, the
 * insides of collections and the depth of a recursion make no difference.
 */
#include "analysis/heap/graph/folding.h"
#include "analysis/heap/graph/paths.h"

#include <stdlib.h>

/* Beyond either limit, a path counts as like the one that it continues. */
enum { MAX_SHAPES = 1 << 18, MAX_SHAPE_DEPTH = 256 };

struct shape {
    const struct shape *before;
    const struct graph_class *owner; /* if it ends in a collection */
    uint64_t class_key, via_key;
    uint32_t index, depth;
    uint64_t count;
    node_t example;
};

struct merger {
    const struct heap_graph *graph;
    struct arena *scratch;
    uint64_t *class_keys; /* by name, so that the copies of a class are alike */
    struct map transitions;
    LIST(struct shape *) shapes;
};

static struct shape *new_shape(struct merger *in, struct shape shape)
{
    shape.index = (uint32_t)in->shapes.count;
    LIST_ADD(in->scratch, &in->shapes, arena_copy(in->scratch, &shape, sizeof shape));
    return in->shapes.items[shape.index];
}

static uint64_t via_key(struct slot_role role)
{
    const struct link *link = role.link;
    if (role.field)
        return hash_text(0, role.field->name);
    if (link && link->kind == LINK_STATIC)
        return hash_text(hash_text(0, link->field->holder->name), link->field->name);
    if (link && link->kind == LINK_ROOT)
        return hash_text(link->root->kind, link->root->method ? link->root->method->name : "");
    return link ? hash_text(link->kind, "") : role.is_element;
}

static const struct shape *shape_after(struct merger *in, const struct shape *before,
                                       const struct graph_class *class, uint64_t via)
{
    uint64_t class_key = in->class_keys[class - in->graph->classes];
    const uint64_t parts[] = {before->index, class_key, via};
    uint64_t key = hash_bytes(0, (const char *)parts, sizeof parts);
    const struct shape *shape = map_get(&in->transitions, key);
    if (shape)
        return shape;
    if (in->transitions.count >= MAX_SHAPES || before->depth >= MAX_SHAPE_DEPTH)
        return before;
    for (shape = before; shape && (shape->class_key != class_key || shape->via_key != via);)
        shape = shape->before;
    if (!shape)
        shape = new_shape(in, (struct shape){before, class->is_collection ? class : NULL, class_key,
                                             via, .depth = before->depth + 1});
    map_put(in->scratch, &in->transitions, key, shape);
    return shape;
}

/* The wanted nodes and all that are on their paths. */
static uint64_t *mark_ways(const struct path_search *search, const uint64_t *wanted)
{
    uint64_t *ways = stored_bits(&search->graph->storage, search->graph->node_count);
    for (uint64_t i = search->end; i--;) {
        node_t node = search->queue[i];
        if (has_bit(wanted, node) || has_bit(ways, node)) {
            set_bit(ways, node);
            set_bit(ways, node_before(search, node));
        }
    }
    return ways;
}

static void shape_children(struct merger *in, const struct path_search *search, node_t from,
                           const uint64_t *ways, uint32_t *shapes)
{
    const struct heap_graph *graph = in->graph;
    const struct shape *before = in->shapes.items[shapes[from]];
    const struct graph_class *from_class = node_class(graph, from);
    const struct links *links = node_links(graph, from);
    const node_t *first = all_slots(graph, from).next;
    for (struct slots slots = strong_slots(graph, from); slots.next < slots.end; slots.next++) {
        node_t to = *slots.next;
        if (to < FIRST_OBJECT_NODE || !has_bit(ways, to) || shapes[to] ||
            node_before(search, to) != from)
            continue;
        struct slot_role role = slot_role(graph, from, links, (uint64_t)(slots.next - first));
        const struct graph_class *class = node_class(graph, to);
        bool is_alike = is_inside(before->owner, from_class, role.field, class) ||
                        (class == from_class && role.field && !class->may_have_links);
        shapes[to] = (is_alike ? before : shape_after(in, before, class, via_key(role)))->index;
    }
}

static int commonest_first(const void *left, const void *right)
{
    const struct shape *a = *(struct shape *const *)left, *b = *(struct shape *const *)right;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count)
                                : (a->index > b->index) - (a->index < b->index);
}

struct merged_paths merge_paths(struct path_search *search, const uint64_t *wanted, size_t limit)
{
    SCRATCH_ARENA(scratch);
    struct heap_graph *graph = search->graph;
    struct merger in = {graph, &scratch,
                        .class_keys = ARENA_ARRAY(&scratch, uint64_t, graph->class_count)};
    for (uint32_t i = 1; i < graph->class_count; i++)
        in.class_keys[i] = hash_text(0, graph->classes[i].java->name);
    path_search_finish(search);
    uint64_t *ways = mark_ways(search, wanted);
    uint32_t *shapes = STORED_ARRAY(&graph->storage, uint32_t, graph->node_count);
    new_shape(&in, (struct shape){0});
    shape_children(&in, search, ROOT_NODE, ways, shapes);
    struct merged_paths merged = {0};
    for (uint64_t i = 0; i < search->end; i++) {
        node_t node = search->queue[i];
        struct shape *shape = in.shapes.items[shapes[node]];
        if (has_bit(wanted, node) && !shape->count++) {
            shape->example = node;
            merged.kinds++;
        }
        if (has_bit(ways, node))
            shape_children(&in, search, node, ways, shapes);
    }
    storage_release(&graph->storage, ways);
    storage_release(&graph->storage, shapes);

    qsort((void *)in.shapes.items, in.shapes.count, sizeof *in.shapes.items, commonest_first);
    for (size_t i = 0; i < merged.kinds; i++) {
        merged.count += in.shapes.items[i]->count;
        if (i < limit) {
            struct path path = describe_path(search, in.shapes.items[i]->example, ROOT_NODE);
            path.count = in.shapes.items[i]->count;
            LIST_ADD(&graph->vm->arena, &merged.paths, path);
        }
    }
    return merged;
}
