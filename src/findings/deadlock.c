#include "base/text.h"
#include "findings/detector.h"

enum { NAMED_THREADS = 4, SHOWN_LINKS = 12 };

static const char *list_names(struct arena *arena, const deadlock *cycle)
{
    struct text text = {.arena = arena};
    size_t named = cycle->count > NAMED_THREADS ? NAMED_THREADS - 1 : cycle->count;
    for (size_t i = 0; i < named; i++)
        text_format(&text, "%s\"%s\"",
                    !i                     ? ""
                    : i + 1 < cycle->count ? ", "
                                           : " and ",
                    cycle->items[i].thread->name);
    if (named < cycle->count)
        text_format(&text, " and %zu others", cycle->count - named);
    return text_string(&text);
}

static void add_link(struct inquiry *inquiry, struct finding *finding, const deadlock *cycle,
                     size_t index)
{
    const struct lock *lock = &inquiry->graph->locks.items[cycle->items[index].lock];
    const char *next = cycle->items[(index + 1) % cycle->count].thread->name;
    add_wait_evidence(inquiry, finding, cycle->items[index].thread);
    if (lock->any_will_do)
        add_evidence(inquiry, finding, "all %zu workers of that pool are stuck, \"%s\" among them",
                     lock->readers.count, next);
    else if (!lock->owner)
        add_evidence(inquiry, finding, "\"%s\" holds it for reading", next);
}

static void report_cycle(struct inquiry *inquiry, const deadlock *cycle)
{
    struct vm *vm = inquiry->vm;
    bool timed = false, certain = true;
    size_t behind = 0;
    LIST_EACH (link, cycle) {
        const struct lock *lock = &inquiry->graph->locks.items[link->lock];
        const struct wait_node *node = node_of(inquiry->graph, link->thread);
        if (lock->kind == WAIT_CARRIER || is_starved_pool(inquiry, lock))
            return; /* these have detectors of their own */
        timed |= node->wait.timed || node->behind_timed;
        certain &=
            !node->others_may_end_it && (!node->pool || pool_size(vm, node->pool) == POOL_FULL);
        behind += lock->waiters.count - 1;
    }
    const char *names = list_names(&vm->arena, cycle);
    struct finding *finding =
        timed               ? add_finding(inquiry, "deadlock", NOTE, true,
                                          "A cycle of waits holds %s, until a time limit runs out", names)
        : cycle->count == 1 ? add_finding(inquiry, "deadlock", PROBLEM, certain,
                                          "Deadlock: %s waits for itself", names)
                            : add_finding(inquiry, "deadlock", PROBLEM, certain, "Deadlock %s %s",
                                          cycle->count == 2 ? "between" : "among", names);
    for (size_t i = 0; i < cycle->count; i++) {
        LIST_ADD(&vm->arena, &finding->threads, cycle->items[i].thread);
        if (i < SHOWN_LINKS)
            add_link(inquiry, finding, cycle, i);
    }
    if (cycle->count > SHOWN_LINKS)
        add_evidence(inquiry, finding, "and %zu more", cycle->count - SHOWN_LINKS);
    if (!certain)
        add_evidence(inquiry, finding,
                     "it ends if other code completes a future, or the pool gets a new worker");
    if (behind)
        add_evidence(inquiry, finding, "%zu more thread%s for the same locks", behind,
                     behind == 1 ? " waits" : "s wait");
    add_next_stack(inquiry, finding, cycle->items[0].thread);
    if (!inquiry->only_area)
        add_next(inquiry, finding, "locks", "");
}

const char *detect_deadlocks(struct inquiry *inquiry)
{
    const struct lock_graph *graph = inquiry->graph;
    LIST_EACH (cycle, &graph->deadlocks)
        report_cycle(inquiry, cycle);
    struct text kinds = {.arena = &inquiry->vm->arena};
    for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++)
        if (graph->unfollowed & 1U << kind)
            text_format(&kinds, "%s%s",
                        kinds.length ? ", " : "not every wait could be followed, of kind ",
                        wait_kind_name(kind));
    if (graph->unfollowed & 1U << WAIT_FUTURE && !inquiry->only_area)
        text_add(&kinds, "; `locks` may follow more");
    return kinds.length     ? text_string(&kinds)
           : graph->checked ? NULL
                            : "some threads could not be read";
}
