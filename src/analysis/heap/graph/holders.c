#include "analysis/heap/graph/holders.h"

#include "analysis/heap/graph/piles.h"

#include <stdlib.h>

enum { MAX_PARTS = 200000 };

static int largest_class_first(const void *left, const void *right)
{
    const struct held_class *a = left, *b = right;
    if (a->amount.bytes != b->amount.bytes)
        return a->amount.bytes > b->amount.bytes ? -1 : 1;
    return strcmp(a->class_name, b->class_name) ?: strcmp(a->loader ?: "", b->loader ?: "");
}

static void list_classes(const struct heap_graph *graph, const struct amount *amounts, size_t limit,
                         struct holder *holder)
{
    for (uint32_t i = 1; i < graph->class_count; i++) {
        const struct graph_class *class = &graph->classes[i];
        holder->retained.count += amounts[i].count;
        if (amounts[i].count)
            LIST_ADD(&graph->vm->arena, &holder->holds,
                     (struct held_class){class->java->name, class->loader_name, amounts[i]});
    }
    if (holder->holds.count)
        qsort(holder->holds.items, holder->holds.count, sizeof *holder->holds.items,
              largest_class_first);
    holder->holds.count = min_u64(holder->holds.count, limit);
}

/* Each pile has a hundredth, so a byte can say which one a node is in. */
static void count_classes(struct heap_graph *graph, const struct dominators *tree,
                          const pile_list *piles, size_t limit, struct holder *holders)
{
    uint8_t *owners = STORED_ARRAY(&graph->storage, uint8_t, tree->count);
    struct amount *amounts =
        STORED_ARRAY(&graph->storage, struct amount, piles->count * graph->class_count);
    for (size_t i = 0; i < piles->count; i++)
        LIST_EACH (member, &piles->items[i].members)
            owners[*member] = (uint8_t)(i + 1);
    for (place_t place = 1; place < tree->count; place++) {
        size_t owner = owners[place] = owners[place] ?: owners[tree->parents[place]];
        if (!owner)
            continue;
        node_t node = tree->nodes[place];
        struct amount *amount =
            &amounts[(owner - 1) * graph->class_count + graph->nodes[node].class];
        amount->count++;
        amount->bytes += node_bytes(graph, node);
    }
    for (size_t i = 0; i < piles->count; i++)
        list_classes(graph, amounts + i * graph->class_count, limit, &holders[i]);
    storage_release(&graph->storage, owners);
    storage_release(&graph->storage, amounts);
}

/* The tree from above, by place. */
struct family {
    place_t *first_child, *next_sibling;
    uint32_t *retained_counts;
};

static struct family find_family(struct heap_graph *graph, const struct dominators *tree)
{
    struct family family = {STORED_ARRAY(&graph->storage, place_t, tree->count),
                            STORED_ARRAY(&graph->storage, place_t, tree->count),
                            STORED_ARRAY(&graph->storage, uint32_t, tree->count)};
    for (place_t place = tree->count - 1; place; place--) {
        place_t parent = tree->parents[place];
        if (!graph->nodes[tree->nodes[place]].class)
            continue;
        family.next_sibling[place] = family.first_child[parent];
        family.first_child[parent] = place;
        family.retained_counts[parent] += ++family.retained_counts[place];
    }
    return family;
}

struct pending {
    uint64_t bytes;
    place_t place;
    uint32_t depth;
};

typedef LIST(struct pending) pending_list;

static int smallest_first(const void *left, const void *right)
{
    const struct pending *a = left, *b = right;
    return a->bytes != b->bytes ? (a->bytes > b->bytes) - (a->bytes < b->bytes)
                                : (a->place < b->place) - (a->place > b->place);
}

static void keep_largest(pending_list *stack, size_t first, size_t limit)
{
    size_t count = stack->count - first, kept = min_u64(count, limit);
    if (!count)
        return;
    struct pending *items = stack->items + first;
    qsort(items, count, sizeof *items, smallest_first);
    memmove(items, items + count - kept, kept * sizeof *items);
    stack->count = first + kept;
}

static held_object_list list_parts(const struct heap_graph *graph, const struct dominators *tree,
                                   const struct family *family, place_t top,
                                   struct retention_request request)
{
    SCRATCH_ARENA(scratch);
    held_object_list parts = {0};
    pending_list stack = {0};
    for (struct pending at = {.place = top};;) {
        size_t first = stack.count;
        place_t child = at.depth < request.depth ? family->first_child[at.place] : 0;
        for (; child; child = family->next_sibling[child]) {
            LIST_ADD(&scratch, &stack,
                     (struct pending){tree->retained[child], child, at.depth + 1});
            if ((stack.count - first) / 2 > request.limit)
                keep_largest(&stack, first, request.limit);
        }
        keep_largest(&stack, first, request.limit);
        if (!stack.count)
            return parts;
        if (parts.count == MAX_PARTS) {
            warn_partial(graph->vm->warnings, "only %d parts of a holder are listed", MAX_PARTS);
            return parts;
        }
        at = stack.items[--stack.count];
        node_t node = tree->nodes[at.place];
        struct held_object part = {step_at(graph, node), at.depth, node_bytes(graph, node),
                                   .retained = {family->retained_counts[at.place], at.bytes}};
        part.step.via = via_between(graph, tree->nodes[tree->parents[at.place]], node);
        LIST_ADD(&graph->vm->arena, &parts, part);
    }
}

static void add_parts(struct heap_graph *graph, const struct dominators *tree,
                      const pile_list *piles, struct retention_request request,
                      struct holder *holders)
{
    struct family family = find_family(graph, tree);
    for (size_t i = 0; i < piles->count; i++)
        holders[i].parts = list_parts(graph, tree, &family, piles->items[i].largest, request);
    storage_release(&graph->storage, family.first_child);
    storage_release(&graph->storage, family.next_sibling);
    storage_release(&graph->storage, family.retained_counts);
}

static pile_list pile_at(const struct dominators *tree, node_t node, struct arena *arena)
{
    pile_list piles = {0};
    for (place_t place = 1; place < tree->count && !piles.count; place++) {
        if (tree->nodes[place] == node) {
            struct pile pile = {place, .retained_bytes = tree->retained[place]};
            LIST_ADD(arena, &pile.members, place);
            LIST_ADD(arena, &piles, pile);
        }
    }
    return piles;
}

static const char *name_of(struct path_search *search, const struct pile *pile,
                           const struct holder *holder)
{
    struct arena *arena = &search->graph->vm->arena;
    uint64_t count = holder->own.count;
    if (pile->thread_local) {
        const char *name = path_search_reaches(search, pile->thread_local)
                               ? describe_path(search, pile->thread_local, ROOT_NODE).name
                               : "that is itself garbage";
        return arena_format(arena, "the ThreadLocal %s, in %" PRIu64 " thread%s", name, count,
                            count == 1 ? "" : "s");
    }
    return count == 1 ? holder->path.name
                      : arena_format(arena, "%" PRIu64 " objects of %s, such as %s", count,
                                     holder->object.class_name, holder->path.name);
}

struct retention find_holders(struct heap_graph *graph, struct retention_request request)
{
    SCRATCH_ARENA(scratch);
    struct dominators tree = find_dominators(graph);
    struct retention found = {.reachable = tree.reachable, .soft = tree.soft};
    pile_list piles = request.object ? pile_at(&tree, request.object, &scratch)
                                     : find_piles(graph, &tree, &scratch);
    piles.count = min_u64(piles.count, request.limit);
    node_t *largest = ARENA_ARRAY(&scratch, node_t, piles.count);
    found.holders.items = ARENA_ARRAY(&graph->vm->arena, struct holder, piles.count);
    found.holders.count = piles.count;
    for (size_t i = 0; i < piles.count; i++) {
        const struct pile *pile = &piles.items[i];
        node_t node = largest[i] = tree.nodes[pile->largest];
        struct holder holder = {step_at(graph, node), .own.count = pile->members.count,
                                .retained.bytes = pile->retained_bytes};
        LIST_EACH (member, &pile->members)
            holder.own.bytes += node_bytes(graph, tree.nodes[*member]);
        found.holders.items[i] = holder;
    }
    count_classes(graph, &tree, &piles, request.limit, found.holders.items);
    if (request.depth)
        add_parts(graph, &tree, &piles, request, found.holders.items);
    release_dominators(graph, &tree);

    struct path_search search = path_search_open(graph);
    for (size_t i = 0; i < found.holders.count; i++) {
        struct holder *holder = &found.holders.items[i];
        path_search_reaches(&search, largest[i]);
        holder->path = describe_path(&search, largest[i], ROOT_NODE);
        holder->name = name_of(&search, &piles.items[i], holder);
    }
    path_search_close(&search);
    return found;
}
