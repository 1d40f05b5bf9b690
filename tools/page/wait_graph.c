/*
 * The graph of waits. A thread waits for one thing, so it consists of rings, and of trees that hang
 * from a thread. Both are drawn downwards, which fits a narrow screen whatever the names.
 */
#include "base/map.h"
#include "page/sections.h"

enum { NAMED_WAITERS = 3, DEEPEST_TREE = 12, MOST_TREES = 30 };

struct edge {
    const struct jvmscope_lock *lock;
    const jvmscope_thread *holder; /* or NULL */
    struct edge *next;             /* of the same holder */
    bool drawn;
};

/* The maps go by a thread's handle. */
struct graph {
    struct page *page;
    struct edge *edges;
    size_t count;
    struct map held, awaited, in_ring;
};

static void *of_thread(const struct map *map, const jvmscope_thread *thread)
{
    return map_get(map, (uintptr_t)thread);
}

static const jvmscope_thread *first_of(const struct jvmscope_threads *threads)
{
    return threads->count ? threads->items[0] : NULL;
}

/* How many want it, but for those whose wait a ring shows. */
static size_t count_waiters(const struct graph *graph, const struct jvmscope_lock *lock)
{
    size_t count = 0;
    for (size_t i = 0; i < lock->waiters->count; i++)
        count += !of_thread(&graph->in_ring, lock->waiters->items[i]);
    return count;
}

static int most_wanted_first(const void *left, const void *right)
{
    const struct jvmscope_lock *a = ((const struct edge *)left)->lock,
                               *b = ((const struct edge *)right)->lock;
    return (a->waiters->count < b->waiters->count) - (a->waiters->count > b->waiters->count)
               ?: (a->address > b->address) - (a->address < b->address);
}

static void connect(struct graph *graph, const struct jvmscope_locks *locks, struct arena *arena)
{
    for (size_t i = 0; i < locks->deadlock_count; i++)
        for (size_t t = 0; t < locks->deadlocks[i]->count; t++)
            map_put(arena, &graph->in_ring, (uintptr_t)locks->deadlocks[i]->threads[t], graph);
    graph->edges = ARENA_ARRAY(arena, struct edge, locks->count + locks->other_count);
    for (size_t i = 0; i < locks->count + locks->other_count; i++) {
        const struct jvmscope_lock *lock =
            i < locks->count ? locks->items[i] : locks->others[i - locks->count];
        if (count_waiters(graph, lock))
            graph->edges[graph->count++] = (struct edge){
                .lock = lock,
                .holder = lock->owner ?: first_of(lock->readers) ?: first_of(lock->workers)};
    }
    qsort(graph->edges, graph->count, sizeof *graph->edges, most_wanted_first);
    for (size_t i = graph->count; i--;) {
        struct edge *edge = &graph->edges[i];
        if (edge->holder) {
            edge->next = of_thread(&graph->held, edge->holder);
            map_put(arena, &graph->held, (uintptr_t)edge->holder, edge);
        }
        for (size_t t = 0; t < edge->lock->waiters->count; t++)
            map_put(arena, &graph->awaited, (uintptr_t)edge->lock->waiters->items[t], edge);
    }
}

static void add_place(struct page *page, const jvmscope_thread *thread, const char *before)
{
    const jvmscope_frame *frame = jvmscope_thread_telling_frame(thread);
    if (!frame)
        return;
    page_add(page, "<small>%s in %s.%s", before, jvmscope_frame_class(frame),
             jvmscope_frame_method(frame));
    if (jvmscope_frame_file(frame) && jvmscope_frame_line(frame))
        page_add(page, " (%s%s:%zu)",
                 jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_APPROXIMATE ? "near " : "",
                 jvmscope_frame_file(frame), (size_t)jvmscope_frame_line(frame));
    page_add(page, "</small>");
}

static void add_box(const struct graph *graph, const jvmscope_thread *thread)
{
    page_add(graph->page, "<div class=\"box%s\"><bdi>%s</bdi>",
             of_thread(&graph->in_ring, thread) ? " stuck" : "", jvmscope_thread_name(thread));
    add_place(graph->page, thread, jvmscope_thread_state(thread) ?: "");
    page_add(graph->page, "</div>");
}

static void add_arrow(struct page *page, const char *direction, const jvmscope_thread *waiter,
                      const struct jvmscope_lock *lock)
{
    const jvmscope_wait *wait = jvmscope_thread_details(waiter)->wait;
    page_add(page, "<div class=\"arrow %s\">waits for %s", direction,
             wait ? jvmscope_wait_description(wait) : lock->kind);
    if (lock->readers->count > 1)
        page_add(page, ", which %zu threads read", lock->readers->count);
    if (lock->workers->count > 1)
        page_add(page, ", which any of %zu workers could give", lock->workers->count);
    page_add(page, "</div>");
}

static void draw_ring(const struct graph *graph, const struct jvmscope_deadlock *ring)
{
    page_add(graph->page, "<figure class=ring>");
    size_t drawn = 0;
    for (; drawn < ring->count && !page_is_full(graph->page); drawn++) {
        add_box(graph, ring->threads[drawn]);
        add_arrow(graph->page, "down", ring->threads[drawn], ring->locks[drawn]);
    }
    if (drawn < ring->count)
        page_add(graph->page, "<div class=box>%zu more threads</div>", ring->count - drawn);
    page_add(graph->page, "</figure>\n");
}

/* Those that nobody waits for share a box. */
static void draw_crowd(const struct graph *graph, const struct jvmscope_threads *waiters)
{
    const jvmscope_thread *named[NAMED_WAITERS];
    size_t count = 0;
    for (size_t i = 0; i < waiters->count; i++) {
        const jvmscope_thread *thread = waiters->items[i];
        if (of_thread(&graph->in_ring, thread) || of_thread(&graph->held, thread))
            continue;
        if (count++ < NAMED_WAITERS)
            named[count - 1] = thread;
    }
    if (count == 1)
        add_box(graph, named[0]);
    if (count <= 1)
        return;
    page_add(graph->page, "<div class=\"box crowd\"><b>%zu threads:</b>", count);
    for (size_t i = 0; i < min_u64(count, NAMED_WAITERS); i++)
        page_add(graph->page, "%s <bdi>%s</bdi>", i ? "," : "", jvmscope_thread_name(named[i]));
    page_add(graph->page, "%s", count > NAMED_WAITERS ? ", ..." : "");
    add_place(graph->page, named[0], "the first is");
    page_add(graph->page, "</div>");
}

/* The waiters of this edge, and of the holder's other edges. */
static void draw_branches(const struct graph *graph, struct edge *edge, size_t depth)
{
    for (; edge && !edge->drawn && depth < DEEPEST_TREE && !page_is_full(graph->page);
         edge = edge->next) {
        const struct jvmscope_threads *waiters = edge->lock->waiters;
        edge->drawn = true;
        page_add(graph->page, "<div class=branch>");
        add_arrow(graph->page, "up", waiters->items[0], edge->lock);
        draw_crowd(graph, waiters);
        for (size_t i = 0; i < waiters->count && !page_is_full(graph->page); i++) {
            struct edge *held = of_thread(&graph->held, waiters->items[i]);
            if (held && !of_thread(&graph->in_ring, waiters->items[i])) {
                add_box(graph, waiters->items[i]);
                draw_branches(graph, held, depth + 1);
            }
        }
        page_add(graph->page, "</div>");
    }
}

static void draw_tree(const struct graph *graph, struct edge *edge)
{
    const struct jvmscope_lock *lock = edge->lock;
    page_add(graph->page, "<figure class=tree>");
    if (edge->holder)
        add_box(graph, edge->holder);
    else if (lock->owner_name)
        page_add(graph->page,
                 "<div class=\"box stuck\"><bdi>%s</bdi><small>is not among the live "
                 "threads</small></div>",
                 lock->owner_name);
    else
        page_add(graph->page, "<div class=box>%s</div>",
                 lock->owner_unknown ? "A holder that is not known" : "No holder");
    draw_branches(graph, edge, 0);
    page_add(graph->page, "</figure>\n");
}

static bool is_root(const struct graph *graph, const struct edge *edge)
{
    return !edge->holder || of_thread(&graph->in_ring, edge->holder) ||
           !of_thread(&graph->awaited, edge->holder);
}

void add_wait_graph(struct page *page, const struct jvmscope_locks *locks)
{
    SCRATCH_ARENA(scratch);
    struct graph graph = {.page = page};
    connect(&graph, locks, &scratch);
    if (!graph.count && !locks->deadlock_count)
        return;
    page_enter(page, SECTION_WAITS);
    page_add(page, "<p class=faint>An arrow leads from a thread that waits to the one that can end "
                   "the wait.<div class=graphs>");
    size_t rings = 0, trees = 0, left_out = 0;
    while (rings < locks->deadlock_count && !page_is_full(page))
        draw_ring(&graph, locks->deadlocks[rings++]);
    for (struct edge *edge = graph.edges; edge < graph.edges + graph.count; edge++)
        if (!edge->drawn && is_root(&graph, edge) && trees++ < MOST_TREES && !page_is_full(page))
            draw_tree(&graph, edge);
    page_add(page, "</div>");
    for (size_t i = 0; i < graph.count; i++)
        left_out += !graph.edges[i].drawn;
    if (left_out || rings < locks->deadlock_count)
        page_note(
            page,
            "Of the graph of waits, %zu cycles and %zu other locks. `jvmscope locks` shows all.",
            locks->deadlock_count - rings, left_out);
}
