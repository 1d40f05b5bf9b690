/*
 * Georgiadis's SEMI-NCA, without recursion. It keeps no lists of predecessors: only an edge that
 * leads back to an earlier place needs remembering, and a heap is mostly a tree. Its second phase
 * climbs by Myers's skew-binary jumps, since a long list can make a plain climb quadratic.
 */
#include "analysis/heap/graph/dominators.h"

/* Edges are filed by the block of places that they lead to, which is then sorted in the cache. */
enum { BLOCK_PLACES = 1 << 16, CHUNK_EDGES = 1024 };

struct chunk {
    const struct chunk *earlier;
    place_t from[CHUNK_EDGES];
    uint16_t to[CHUNK_EDGES]; /* within the block */
};

struct block {
    struct chunk *last;
    uint64_t count;
};

struct search {
    struct heap_graph *graph;
    struct dominators tree; /* until the end, the parents are the search's own */
    struct arena *scratch;
    place_t *places;    /* by node; 0 until it is seen */
    place_t *lowest;    /* the earliest semidominator known, later on a whole path */
    place_t *ancestors; /* takes the room of `places` */
    uint32_t *stack;    /* slots left at each depth; later the semidominators that are no parents */
    uint64_t *is_lowered;
    size_t lowered_count;
    struct chunk *chunks, *next_chunk;
    struct block *blocks;
    LIST(node_t) soft_referents;
};

static inline void file_edge(struct search *in, place_t from, place_t to)
{
    struct block *block = &in->blocks[to / BLOCK_PLACES];
    size_t index = block->count++ % CHUNK_EDGES;
    if (!index) {
        in->next_chunk->earlier = block->last;
        block->last = in->next_chunk++;
    }
    block->last->from[index] = from;
    block->last->to[index] = to % BLOCK_PLACES;
}

static inline node_t soft_referent(const struct heap_graph *graph, node_t node)
{
    return graph->nodes[node].first_is_weak && node_class(graph, node)->strength == SOFT
               ? *all_slots(graph, node).next
               : ROOT_NODE;
}

static inline place_t discover(struct search *in, node_t node, place_t parent)
{
    place_t place = in->places[node] = in->tree.count++;
    in->tree.nodes[place] = node;
    in->tree.parents[place] = in->lowest[place] = parent;
    if (soft_referent(in->graph, node))
        LIST_ADD(in->scratch, &in->soft_referents, soft_referent(in->graph, node));
    return place;
}

static void search_depth_first(struct search *in)
{
    const struct heap_graph *graph = in->graph;
    place_t at = discover(in, ROOT_NODE, 0);
    struct slots slots = strong_slots(graph, ROOT_NODE);
    for (size_t depth = 0; depth || slots.next < slots.end;) {
        if (slots.next == slots.end) {
            at = in->tree.parents[at];
            slots.end = all_slots(graph, in->tree.nodes[at]).end;
            slots.next = slots.end - in->stack[--depth];
            continue;
        }
        node_t node = *slots.next++;
        if (node == ROOT_NODE)
            continue;
        place_t place = in->places[node];
        if (!place) {
            place = discover(in, node, at);
            struct slots inner = strong_slots(graph, node);
            if (inner.next == inner.end)
                continue;
            in->stack[depth++] = (uint32_t)(slots.end - slots.next);
            at = place;
            slots = inner;
        } else if (place < at) {
            file_edge(in, at, place);
        } else if (at < in->lowest[place]) {
            in->lowest[place] = at;
        }
    }
}

static inline void enqueue(struct search *in, node_t node, size_t *end)
{
    if (node >= FIRST_OBJECT_NODE && !in->places[node]) {
        in->places[node] = (place_t)*end;
        in->tree.nodes[(*end)++] = node;
    }
}

/* The queue is the unused end of the tree's nodes. */
static void weigh_soft(struct search *in)
{
    const struct heap_graph *graph = in->graph;
    size_t end = in->tree.count;
    LIST_EACH (referent, &in->soft_referents)
        enqueue(in, *referent, &end);
    for (size_t next = in->tree.count; next < end; next++) {
        node_t node = in->tree.nodes[next];
        in->tree.soft.count += graph->nodes[node].class != 0;
        in->tree.soft.bytes += node_bytes(graph, node);
        enqueue(in, soft_referent(graph, node), &end);
        for (struct slots slots = strong_slots(graph, node); slots.next < slots.end; slots.next++)
            enqueue(in, *slots.next, &end);
    }
}

/* The lowest on the way up from `from`, among places after `limit`. It shortens that way. */
static inline place_t lowest_above(struct search *in, place_t from, place_t limit)
{
    place_t *ancestors = in->ancestors, below = 0;
    while (ancestors[from] > limit) {
        place_t above = ancestors[from];
        ancestors[from] = below;
        below = from;
        from = above;
    }
    place_t top = ancestors[from], lowest = in->lowest[from];
    while (below) {
        place_t next = ancestors[below];
        lowest = in->lowest[below] = (place_t)min_u64(in->lowest[below], lowest);
        ancestors[below] = top;
        below = next;
    }
    return lowest;
}

/* Afterwards the edges to each place of the block are from starts[it] up to starts[it + 1]. */
static void sort_block(const struct block *block, size_t places, uint64_t *starts, place_t *sorted)
{
    memset(starts, 0, (places + 1) * sizeof *starts);
    size_t in_last = (block->count - 1) % CHUNK_EDGES + 1;
    for (const struct chunk *chunk = block->last; chunk; chunk = chunk->earlier)
        for (size_t i = 0; i < (chunk == block->last ? in_last : CHUNK_EDGES); i++)
            starts[chunk->to[i]]++;
    for (size_t i = 1; i <= places; i++)
        starts[i] += starts[i - 1];
    for (const struct chunk *chunk = block->last; chunk; chunk = chunk->earlier)
        for (size_t i = 0; i < (chunk == block->last ? in_last : CHUNK_EDGES); i++)
            sorted[--starts[chunk->to[i]]] = chunk->from[i];
}

static void find_semidominators(struct search *in)
{
    enum { LOOK_AHEAD = 8 };
    size_t block_count = (in->tree.count - 1) / BLOCK_PLACES + 1;
    uint64_t largest = 0;
    for (size_t i = 0; i < block_count; i++)
        largest = max_u64(largest, in->blocks[i].count);
    place_t *sorted = STORED_ARRAY(&in->graph->storage, place_t, largest);
    uint64_t *starts = ARENA_ARRAY(in->scratch, uint64_t, BLOCK_PLACES + 1);
    for (size_t block = block_count; block--;) {
        size_t first = block * BLOCK_PLACES, count = min_u64(in->tree.count - first, BLOCK_PLACES);
        sort_block(&in->blocks[block], count, starts, sorted);
        for (size_t i = count; i--;) {
            place_t place = (place_t)(first + i), semi = in->lowest[place];
            for (uint64_t edge = starts[i + 1]; edge-- > starts[i];) {
                if (edge >= LOOK_AHEAD) {
                    __builtin_prefetch(&in->ancestors[sorted[edge - LOOK_AHEAD]]);
                    __builtin_prefetch(&in->lowest[sorted[edge - LOOK_AHEAD]]);
                }
                semi = (place_t)min_u64(semi, lowest_above(in, sorted[edge], place));
            }
            in->lowest[place] = semi;
            in->ancestors[place] = in->tree.parents[place];
            if (semi != in->tree.parents[place]) {
                set_bit(in->is_lowered, place);
                in->stack[in->lowered_count++] = semi;
            }
        }
    }
    storage_release(&in->graph->storage, sorted);
}

/* The dominator is the parent's nearest one that is no later than the semidominator. */
static void climb_to_dominators(struct search *in)
{
    place_t *parents = in->tree.parents, *jumps = in->ancestors;
    uint32_t *depths = in->lowest;
    jumps[0] = depths[0] = 0;
    for (place_t place = 1; in->lowered_count; place++) {
        place_t above = parents[place];
        if (has_bit(in->is_lowered, place)) {
            for (place_t semi = in->stack[--in->lowered_count]; above > semi;)
                above = jumps[above] >= semi ? jumps[above] : parents[above];
            parents[place] = above;
        }
        place_t jump = jumps[above];
        depths[place] = depths[above] + 1;
        bool doubles = depths[above] - depths[jump] == depths[jump] - depths[jumps[jump]];
        jumps[place] = doubles ? jumps[jump] : above;
    }
}

static void add_up(struct heap_graph *graph, struct dominators *tree)
{
    tree->retained = STORED_ARRAY(&graph->storage, uint64_t, tree->count);
    for (place_t place = tree->count - 1; place; place--) {
        tree->reachable.count += graph->nodes[tree->nodes[place]].class != 0;
        tree->retained[place] += node_bytes(graph, tree->nodes[place]);
        tree->retained[tree->parents[place]] += tree->retained[place];
    }
    tree->reachable.bytes = tree->retained[0];
}

struct dominators find_dominators(struct heap_graph *graph)
{
    SCRATCH_ARENA(scratch);
    struct storage *storage = &graph->storage;
    uint64_t count = graph->node_count, blocks = count / BLOCK_PLACES + 1;
    struct search in = {.graph = graph, .scratch = &scratch};
    in.tree.nodes = STORED_ARRAY(storage, node_t, count);
    in.tree.parents = STORED_ARRAY(storage, place_t, count);
    in.places = in.ancestors = STORED_ARRAY(storage, place_t, count);
    in.lowest = STORED_ARRAY(storage, place_t, count);
    in.stack = STORED_ARRAY(storage, uint32_t, count);
    in.is_lowered = stored_bits(storage, count);
    in.chunks = in.next_chunk =
        STORED_ARRAY(storage, struct chunk, graph->slot_count / CHUNK_EDGES + blocks);
    in.blocks = ARENA_ARRAY(&scratch, struct block, blocks);

    search_depth_first(&in);
    if (in.places[LOST_NODE])
        graph_report_lost(graph);
    weigh_soft(&in);
    find_semidominators(&in);
    climb_to_dominators(&in);
    void *const done[] = {in.places, in.lowest, in.stack, in.is_lowered, in.chunks};
    for (size_t i = 0; i < COUNT_OF(done); i++)
        storage_release(storage, done[i]);
    add_up(graph, &in.tree);
    return in.tree;
}

void release_dominators(struct heap_graph *graph, const struct dominators *tree)
{
    storage_release(&graph->storage, tree->nodes);
    storage_release(&graph->storage, tree->parents);
    storage_release(&graph->storage, tree->retained);
}
