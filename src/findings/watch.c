/* Tells what lasts from what passes, by two looks at a live JVM. */
#include "analysis/stack/java_threads.h"
#include "findings/detector.h"
#include "target/live/sleep.h"

#include <unistd.h>

/* A thread that was stopped runs for a moment, to go back to sleep. */
enum { SETTLING_MS = 100, WATCH_MS = 1000 };

struct stillness {
    uint64_t mark;
    bool is_still;
};

enum lasting has_lasted(struct inquiry *inquiry, const char *what, uint64_t key, uint64_t mark)
{
    struct watch *watch = inquiry->watch;
    if (!watch)
        return SEEN_ONCE;
    key = hash_text(key, what);
    if (watch->is_second) {
        const uint64_t *earlier = map_get(&watch->marks, key);
        return earlier && *earlier == mark ? LASTED : PASSED;
    }
    watch->wanted = true;
    map_put(&watch->arena, &watch->marks, key, arena_copy(&watch->arena, &mark, sizeof mark));
    return SEEN_ONCE;
}

/* The kernel does not know an unmounted thread. It counts as still if it is at the same wait. */
static bool has_stood_still(struct inquiry *inquiry, const struct thread *thread)
{
    struct vm *vm = inquiry->vm;
    struct watch *watch = inquiry->watch;
    int tid = thread->tid ?: thread->carrier;
    if (!tid) {
        const struct wait *wait = &node_of(inquiry->graph, thread)->wait;
        uint64_t holder = (uint64_t)java_thread_settings(vm, wait->holder).id;
        return has_lasted(inquiry, "unmounted",
                          (uint64_t)java_thread_settings(vm, thread->object).id,
                          holder * WAIT_KINDS + wait->kind) == LASTED;
    }
    const struct stillness *stillness = map_get(&watch->stood_still, (uint64_t)tid);
    if (!watch->is_second)
        map_put(&watch->arena, &watch->stood_still, (uint64_t)tid,
                ARENA_NEW(&watch->arena, struct stillness));
    return stillness && stillness->is_still;
}

enum lasting have_stood_still(struct inquiry *inquiry, const thread_pointer_list *threads)
{
    if (!inquiry->watch)
        return SEEN_ONCE;
    size_t still = 0;
    LIST_EACH (thread, threads)
        still += has_stood_still(inquiry, *thread);
    inquiry->watch->wanted = true;
    if (!inquiry->watch->is_second)
        return SEEN_ONCE;
    return still * 10 >= threads->count * 9 ? LASTED : PASSED;
}

void keep_watch(struct watch *watch)
{
    const struct map *threads = &watch->stood_still;
    for (int round = 0; round < 2; round++) {
        usleep((round ? WATCH_MS : SETTLING_MS) * 1000);
        for (size_t i = 0; i < threads->capacity; i++) {
            struct stillness *stillness = threads->entries[i].value;
            int tid = (int)threads->entries[i].key;
            if (stillness && round)
                stillness->is_still = !has_run_since(tid, stillness->mark);
            else if (stillness)
                stillness->mark = read_run_mark(tid);
        }
    }
    watch->is_second = true;
}
