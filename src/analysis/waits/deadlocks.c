/* A depth-first search of who waits for whom, without recursion: a chain can be very long. */
#include "analysis/waits/locks.h"

struct node {
    const struct lock *wanted;
    size_t next_holder; /* the owner is 0, and the readers follow */
    enum { UNVISITED, ON_PATH, FINISHED } mark;
    size_t position; /* on the path */
    bool reported;
};

/* The next thread that stands in the node's way, or NULL. */
static const struct thread *next_holder(struct node *node)
{
    const struct lock *lock = node->wanted;
    if (!lock)
        return NULL;
    if (node->next_holder == 0 && lock->owner) {
        node->next_holder = lock->readers.count + 1; /* a writer shuts out all other readers */
        return lock->owner;
    }
    return node->next_holder < lock->readers.count ? lock->readers.items[node->next_holder++]
                                                   : NULL;
}

static void add_cycle(struct arena *arena, const thread_list *threads, struct lock_graph *graph,
                      struct node *nodes, const size_t *path, size_t length)
{
    /* Read locks can tie many cycles together. Each thread is in at most one report. */
    for (size_t i = length; i-- > 0;)
        if (nodes[path[i]].reported)
            return;
    deadlock cycle = {0};
    for (size_t i = 0; i < length; i++) {
        struct node *node = &nodes[path[i]];
        node->reported = true;
        LIST_ADD(arena, &cycle,
                 (struct deadlock_link){&threads->items[path[i]],
                                        (size_t)(node->wanted - graph->locks.items)});
    }
    LIST_ADD(arena, &graph->deadlocks, cycle);
}

void find_deadlocks(struct arena *arena, const thread_list *threads, struct lock_graph *graph)
{
    SCRATCH_ARENA(scratch);
    struct node *nodes = ARENA_ARRAY(&scratch, struct node, threads->count);
    size_t *path = ARENA_ARRAY(&scratch, size_t, threads->count);
    LIST_EACH (lock, &graph->locks)
        LIST_EACH (waiter, &lock->waiters)
            nodes[*waiter - threads->items].wanted = lock;

    for (size_t root = 0; root < threads->count; root++) {
        if (nodes[root].mark != UNVISITED)
            continue;
        nodes[root].mark = ON_PATH;
        path[0] = root;
        for (size_t length = 1; length > 0;) {
            const struct thread *holder = next_holder(&nodes[path[length - 1]]);
            if (!holder) {
                nodes[path[--length]].mark = FINISHED;
                continue;
            }
            struct node *next = &nodes[holder - threads->items];
            if (next->mark == ON_PATH) {
                add_cycle(arena, threads, graph, nodes, path + next->position,
                          length - next->position);
            } else if (next->mark == UNVISITED) {
                next->mark = ON_PATH;
                next->position = length;
                path[length++] = (size_t)(holder - threads->items);
            }
        }
    }
}
