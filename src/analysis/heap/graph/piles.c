/* Goes down the dominators for as long as that says more, and loses little on the way. */
#include "analysis/heap/graph/piles.h"

#include "analysis/heap/graph/folding.h"
#include "base/text.h"

#include <stdlib.h>

enum {
    SMALLEST_SHARE = 100, /* a pile has this part of all */
    LOST_SHARE = 5,       /* going down leaves behind at most this part */
    MAX_DESCENT = 64,
};

/* A node that is large enough for a pile. */
struct branch {
    place_t place;
    unsigned depth;
    const struct graph_class *class;
    LIST(const struct branch *) children;
};

struct chooser {
    struct heap_graph *graph;
    const struct dominators *tree;
    struct arena *arena;
    uint64_t least;
    uint64_t *is_taken; /* by a ThreadLocal's pile */
    uint64_t *is_open;  /* the root, and all above what is taken: these cannot be piles */
    pile_list piles;
};

static const struct graph_class *class_at(const struct chooser *in, place_t place)
{
    return node_class(in->graph, in->tree->nodes[place]);
}

static void add_member(struct chooser *in, struct pile *pile, place_t place)
{
    const uint64_t *retained = in->tree->retained;
    if (!pile->members.count || retained[place] > retained[pile->largest])
        pile->largest = place;
    pile->retained_bytes += retained[place];
    LIST_ADD(in->arena, &pile->members, place);
}

static struct pile *pile_for(struct chooser *in, struct map *piles, uint64_t key)
{
    struct pile *pile = map_get(piles, key);
    if (!pile) {
        pile = ARENA_NEW(in->arena, struct pile);
        map_put(in->arena, piles, key, pile);
    }
    return pile;
}

/* Inside what another ThreadLocal holds, as in a thread that has ended, none is looked for. */
static struct map gather_thread_locals(struct chooser *in)
{
    const struct heap_graph *graph = in->graph;
    const struct dominators *tree = in->tree;
    const struct java_class *entry_class = NULL;
    for (uint32_t i = 1; i < graph->class_count && !entry_class; i++)
        if (equals(graph->classes[i].java->name, "java.lang.ThreadLocal$ThreadLocalMap$Entry"))
            entry_class = graph->classes[i].java;
    uint64_t *is_within = stored_bits(&in->graph->storage, tree->count);
    struct map piles = {0};
    for (place_t place = 1; entry_class && place < tree->count; place++) {
        place_t parent = tree->parents[place];
        if (has_bit(is_within, parent) || class_at(in, place)->java == entry_class)
            set_bit(is_within, place);
        if (!has_bit(is_within, parent) || has_bit(is_within, tree->parents[parent]))
            continue;
        node_t key = node_field(graph, tree->nodes[parent], "referent");
        if (key >= FIRST_OBJECT_NODE &&
            node_field(graph, tree->nodes[parent], "value") == tree->nodes[place]) {
            struct pile *pile = pile_for(in, &piles, key);
            pile->thread_local = key;
            add_member(in, pile, place);
        }
    }
    storage_release(&in->graph->storage, is_within);
    return piles;
}

static void add_large_piles(struct chooser *in, const struct map *piles)
{
    for (size_t i = 0; i < piles->capacity; i++) {
        const struct pile *pile = piles->entries[i].value;
        if (pile && pile->retained_bytes >= in->least)
            LIST_ADD(in->arena, &in->piles, *pile);
    }
}

static void take_thread_locals(struct chooser *in)
{
    struct map piles = gather_thread_locals(in);
    add_large_piles(in, &piles);
    set_bit(in->is_open, 0);
    LIST_EACH (pile, &in->piles) {
        LIST_EACH (member, &pile->members) {
            set_bit(in->is_taken, *member);
            for (place_t above = in->tree->parents[*member]; !has_bit(in->is_open, above);
                 above = in->tree->parents[above])
                set_bit(in->is_open, above);
        }
    }
}

static void add_single(struct chooser *in, const struct branch *branch)
{
    struct pile pile = {0};
    add_member(in, &pile, branch->place);
    LIST_ADD(in->arena, &in->piles, pile);
}

/* A list or a tree of the program's own making piles up at its head. */
static bool recurs(const struct branch *branch)
{
    LIST_EACH (child, &branch->children)
        if ((*child)->class == branch->class && !branch->class->may_have_links)
            return true;
    /* Its links may go through other classes, and then only its length tells. */
    bool comes_again = false;
    const struct branch *below = branch;
    while (below->children.count == 1) {
        below = below->children.items[0];
        comes_again |= below->class == branch->class;
    }
    return comes_again && below->depth == MAX_DESCENT;
}

/* The one element that has nearly all of a collection or an array; or NULL. */
static const struct branch *main_element(const struct chooser *in, const struct branch *holder)
{
    const uint64_t *retained = in->tree->retained;
    uint64_t least = retained[holder->place] - retained[holder->place] / LOST_SHARE;
    const struct graph_class *owner = holder->class->is_collection ? holder->class : NULL;
    for (const struct branch *at = holder, *next; at; at = next) {
        next = NULL;
        LIST_EACH (child, &at->children)
            next = retained[(*child)->place] >= least ? *child : next;
        if (next && !is_inside(owner, at->class, NULL, next->class))
            return next;
    }
    return NULL;
}

static void descend(struct chooser *in, const struct branch *branch)
{
    const uint64_t *retained = in->tree->retained;
    if (branch->class->is_collection || branch->class->has_elements) {
        const struct branch *element = recurs(branch) ? NULL : main_element(in, branch);
        element ? descend(in, element) : add_single(in, branch);
        return;
    }
    uint64_t rest = retained[branch->place];
    LIST_EACH (child, &branch->children)
        rest -= retained[(*child)->place];
    if (rest >= max_u64(in->least, retained[branch->place] / LOST_SHARE) || recurs(branch) ||
        !branch->children.count) {
        add_single(in, branch);
        return;
    }
    LIST_EACH (child, &branch->children)
        descend(in, *child);
}

static void take_the_rest(struct chooser *in)
{
    const struct dominators *tree = in->tree;
    struct map branches = {0}, by_class = {0};
    LIST(const struct branch *) tops = {0};
    for (place_t place = 1; place < tree->count; place++) {
        bool is_top = has_bit(in->is_open, tree->parents[place]);
        if (is_top && (has_bit(in->is_open, place) || has_bit(in->is_taken, place)))
            continue;
        if (tree->retained[place] < in->least) {
            if (is_top && class_at(in, place)->java)
                add_member(in, pile_for(in, &by_class, (uintptr_t)class_at(in, place)), place);
            continue;
        }
        struct branch *parent = map_get(&branches, tree->parents[place]);
        if (!is_top && (!parent || parent->depth == MAX_DESCENT))
            continue;
        struct branch *branch = ARENA_NEW(in->arena, struct branch);
        *branch =
            (struct branch){place, parent ? parent->depth + 1 : 0, .class = class_at(in, place)};
        map_put(in->arena, &branches, place, branch);
        if (parent)
            LIST_ADD(in->arena, &parent->children, branch);
        else
            LIST_ADD(in->arena, &tops, branch);
    }
    add_large_piles(in, &by_class);
    LIST_EACH (top, &tops)
        descend(in, *top);
}

static int largest_first(const void *left, const void *right)
{
    const struct pile *a = left, *b = right;
    if (a->retained_bytes != b->retained_bytes)
        return a->retained_bytes > b->retained_bytes ? -1 : 1;
    return (a->largest > b->largest) - (a->largest < b->largest);
}

pile_list find_piles(struct heap_graph *graph, const struct dominators *tree, struct arena *arena)
{
    struct chooser in = {graph,
                         tree,
                         arena,
                         .least = tree->reachable.bytes / SMALLEST_SHARE + 1,
                         .is_taken = stored_bits(&graph->storage, tree->count),
                         .is_open = stored_bits(&graph->storage, tree->count)};
    take_thread_locals(&in);
    take_the_rest(&in);
    storage_release(&graph->storage, in.is_taken);
    storage_release(&graph->storage, in.is_open);
    if (in.piles.count)
        qsort(in.piles.items, in.piles.count, sizeof *in.piles.items, largest_first);
    return in.piles;
}
