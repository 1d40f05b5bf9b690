/* Threads or executors that pile up. One large pool, or a thread for each connection, is meant. */
#include "base/text.h"
#include "findings/detector.h"

#include <ctype.h>

enum { NOTED_POOLS = 50, LEAKED_POOLS = 100, NOTED_THREADS = 300, LEAKED_THREADS = 500 };

struct pile {
    const char *stem;
    size_t pools;
    thread_pointer_list threads;
};

struct piles {
    struct arena *arena;
    struct map by_stem;
    LIST(struct pile *) all;
};

/* The name, with a star for each number. */
static struct pile *pile_for(struct piles *piles, const char *name)
{
    struct text stem = {.arena = piles->arena};
    for (; *name; name++)
        if (!isdigit((unsigned char)*name))
            text_add_char(&stem, *name);
        else if (!isdigit((unsigned char)name[1]))
            text_add_char(&stem, '*');
    uint64_t key = hash_text(0, text_string(&stem));
    struct pile *pile = map_get(&piles->by_stem, key);
    if (!pile) {
        pile = ARENA_NEW(piles->arena, struct pile);
        pile->stem = text_string(&stem);
        map_put(piles->arena, &piles->by_stem, key, pile);
        LIST_ADD(piles->arena, &piles->all, pile);
    }
    return pile;
}

static void report(struct inquiry *inquiry, const struct pile *pile)
{
    size_t count = pile->pools ?: pile->threads.count;
    if (count < (pile->pools ? NOTED_POOLS : NOTED_THREADS))
        return;
    enum severity severity =
        count >= (pile->pools ? LEAKED_POOLS : LEAKED_THREADS) ? PROBLEM : NOTE;
    struct finding *finding = add_finding(
        inquiry, "thread-leak", severity, false,
        pile->pools ? "%zu executors are idle, and may never have been shut down: \"%s\""
                    : "%zu threads are idle outside any pool, and may have leaked: \"%s\"",
        count, pile->stem);
    add_threads(inquiry, finding, &pile->threads);
    add_evidence(inquiry, finding, "they make up %zu of the process's %zu threads",
                 pile->threads.count, target_facts(inquiry->vm->target)->threads.count);
    add_wait_evidence(inquiry, finding, pile->threads.items[pile->threads.count - 1]);
    add_next(inquiry, finding, "stack", "--group");
}

static bool is_idle_alone(struct inquiry *inquiry, const struct thread *thread)
{
    enum wait_kind kind = node_of(inquiry->graph, thread)->wait.kind;
    return thread->java && !thread->is_virtual &&
           (kind == WAIT_PARK || kind == WAIT_NOTIFY || kind == WAIT_SLEEP) &&
           !find_java_frame(thread, "", "runWorker", SIZE_MAX) &&
           !find_java_frame(thread, "ThreadPool$Runner", "run", SIZE_MAX);
}

const char *detect_thread_leaks(struct inquiry *inquiry)
{
    struct arena *arena = &inquiry->vm->arena;
    if (inquiry->graph->threads->count < NOTED_POOLS)
        return NULL;
    struct piles pooled = {.arena = arena}, alone = {.arena = arena};
    LIST_EACH (pool, graph_pools(inquiry->vm, inquiry->graph)) {
        if (pool->idle < pool->workers.count)
            continue;
        struct pile *pile = pile_for(&pooled, pool->workers.items[0]->name);
        pile->pools++;
        LIST_EACH (worker, &pool->workers)
            LIST_ADD(arena, &pile->threads, *worker);
    }
    LIST_EACH (thread, inquiry->graph->threads)
        if (is_idle_alone(inquiry, thread))
            LIST_ADD(arena, &pile_for(&alone, thread->name)->threads, thread);
    LIST_EACH (pile, &pooled.all)
        report(inquiry, *pile);
    LIST_EACH (pile, &alone.all)
        if (!is_explained(inquiry, (*pile)->threads.items[0]))
            report(inquiry, *pile);
    return NULL;
}
