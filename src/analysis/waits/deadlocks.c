/* A depth-first search of who waits for whom, without recursion: a chain can be very long. */
#include "analysis/waits/locks.h"

#include <string.h>

struct node {
    size_t next_holder; /* the owner is 0, and the readers follow */
    enum { UNVISITED, ON_PATH, FINISHED } mark;
    size_t position; /* on the path */
    bool stuck;      /* it leads into a cycle */
    bool reported;
};

struct search {
    struct arena *arena;
    struct lock_graph *graph;
    const struct lock **wanted; /* by thread */
    struct node *nodes;
    size_t *path;
    bool *is_open, *is_reported; /* by lock: a pool that has a worker who will get on */
};

static size_t index_of(const struct search *search, const struct thread *thread)
{
    return (size_t)(thread - search->graph->threads->items);
}

static size_t lock_index(const struct search *search, size_t thread)
{
    return (size_t)(search->wanted[thread] - search->graph->locks.items);
}

/* The next thread that stands in this one's way, or NULL. */
static const struct thread *next_holder(struct search *search, size_t thread)
{
    const struct lock *lock = search->wanted[thread];
    struct node *node = &search->nodes[thread];
    if (!lock || search->is_open[lock_index(search, thread)])
        return NULL;
    if (node->next_holder == 0 && (lock->owner || lock->heir)) {
        node->next_holder = lock->readers.count + 1; /* a writer shuts out all other readers */
        return lock->owner ?: lock->heir;
    }
    return node->next_holder < lock->readers.count ? lock->readers.items[node->next_holder++]
                                                   : NULL;
}

static void add_cycle(struct search *search, const size_t *path, size_t length)
{
    /* Read locks and pools can tie many cycles together. Each thread or pool is in one report. */
    for (size_t i = length; i-- > 0;)
        if (search->nodes[path[i]].reported || search->is_reported[lock_index(search, path[i])])
            return;
    deadlock cycle = {0};
    for (size_t i = 0; i < length; i++) {
        size_t lock = lock_index(search, path[i]);
        search->nodes[path[i]].reported = true;
        search->is_reported[lock] = search->wanted[path[i]]->any_will_do;
        LIST_ADD(search->arena, &cycle,
                 (struct deadlock_link){&search->graph->threads->items[path[i]], lock});
    }
    LIST_ADD(search->arena, &search->graph->deadlocks, cycle);
}

static void search_from(struct search *search, size_t root)
{
    struct node *nodes = search->nodes;
    size_t *path = search->path;
    nodes[root].mark = ON_PATH;
    path[0] = root;
    for (size_t length = 1; length > 0;) {
        struct node *node = &nodes[path[length - 1]];
        const struct thread *holder = next_holder(search, path[length - 1]);
        if (!holder) {
            node->mark = FINISHED;
            if (--length)
                nodes[path[length - 1]].stuck |= node->stuck;
            continue;
        }
        struct node *next = &nodes[index_of(search, holder)];
        node->stuck |= next->stuck || next->mark == ON_PATH;
        if (next->mark == ON_PATH) {
            add_cycle(search, path + next->position, length - next->position);
        } else if (next->mark == UNVISITED) {
            next->mark = ON_PATH;
            next->position = length;
            path[length++] = index_of(search, holder);
        }
    }
}

/* A wait for a pool is over once any worker gets on. Returns whether that freed any. */
static bool open_pools(struct search *search)
{
    bool opened = false;
    LIST_EACH (lock, &search->graph->locks) {
        bool *is_open = &search->is_open[lock - search->graph->locks.items];
        for (size_t i = 0; lock->any_will_do && !*is_open && i < lock->readers.count; i++)
            if (!search->nodes[index_of(search, lock->readers.items[i])].stuck)
                *is_open = opened = true;
    }
    return opened;
}

void find_deadlocks(struct arena *arena, struct lock_graph *graph)
{
    SCRATCH_ARENA(scratch);
    size_t count = graph->threads->count, locks = graph->locks.count;
    struct search search = {arena,
                            graph,
                            ARENA_ARRAY(&scratch, const struct lock *, count),
                            ARENA_ARRAY(&scratch, struct node, count),
                            ARENA_ARRAY(&scratch, size_t, count),
                            ARENA_ARRAY(&scratch, bool, locks),
                            ARENA_ARRAY(&scratch, bool, locks)};
    LIST_EACH (lock, &graph->locks)
        LIST_EACH (waiter, &lock->waiters)
            if (is_java_lock(lock) || !node_of(graph, *waiter)->wait.timed)
                search.wanted[index_of(&search, *waiter)] = lock;
    do {
        graph->deadlocks.count = 0;
        memset(search.nodes, 0, count * sizeof *search.nodes);
        memset(search.is_reported, 0, locks * sizeof *search.is_reported);
        for (size_t root = 0; root < count; root++)
            if (search.nodes[root].mark == UNVISITED)
                search_from(&search, root);
    } while (open_pools(&search));
}
