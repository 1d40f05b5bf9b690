#include "analysis/waits/locks.h"
#include "api/api.h"

static const struct jvmscope_threads *wrap_threads(jvmscope_session *session,
                                                   const thread_pointer_list *threads)
{
    const jvmscope_thread **items = API_ITEMS(session, jvmscope_thread, threads->count);
    for (size_t i = 0; i < threads->count; i++)
        items[i] = api_thread(session, threads->items[i]);
    struct jvmscope_threads report = {.count = threads->count, .items = items};
    return API_KEEP(session, report);
}

static const struct jvmscope_lock *wrap_lock(jvmscope_session *session, const struct lock *lock)
{
    struct jvmscope_lock report = {
        .object = api_value(session, show_identity(session->vm, live_reference(lock->object))),
        .kind = lock->concurrent ? "concurrent" : "monitor",
        .owner = lock->owner ? api_thread(session, lock->owner) : NULL,
        .owner_name = lock->owner_name,
        .owner_unknown = lock->owner_unknown,
        .readers = wrap_threads(session, &lock->readers),
        .waiters = wrap_threads(session, &lock->waiters),
        .in_wait = wrap_threads(session, &lock->sleepers),
    };
    return API_KEEP(session, report);
}

static const struct jvmscope_deadlock *wrap_deadlock(jvmscope_session *session,
                                                     const deadlock *cycle,
                                                     const struct jvmscope_lock **all_locks)
{
    const jvmscope_thread **threads = API_ITEMS(session, jvmscope_thread, cycle->count);
    const struct jvmscope_lock **locks = API_ITEMS(session, struct jvmscope_lock, cycle->count);
    for (size_t i = 0; i < cycle->count; i++) {
        threads[i] = api_thread(session, cycle->items[i].thread);
        locks[i] = all_locks[cycle->items[i].lock];
    }
    struct jvmscope_deadlock report = {.count = cycle->count, .threads = threads, .locks = locks};
    return API_KEEP(session, report);
}

const struct jvmscope_locks *jvmscope_read_locks(jvmscope_session *session, jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    if (!api_may_read(session, error))
        return NULL;
    struct lock_graph graph = read_locks(session->vm, api_threads(session, true));
    const struct jvmscope_lock **locks =
        API_ITEMS(session, struct jvmscope_lock, graph.locks.count);
    for (size_t i = 0; i < graph.locks.count; i++)
        locks[i] = wrap_lock(session, &graph.locks.items[i]);
    const struct jvmscope_deadlock **deadlocks =
        API_ITEMS(session, struct jvmscope_deadlock, graph.deadlocks.count);
    for (size_t i = 0; i < graph.deadlocks.count; i++)
        deadlocks[i] = wrap_deadlock(session, &graph.deadlocks.items[i], locks);

    struct jvmscope_locks report = {.count = graph.locks.count,
                                    .items = locks,
                                    .deadlock_count = graph.deadlocks.count,
                                    .deadlocks = deadlocks,
                                    .checked = graph.checked};
    return API_KEEP(session, report);
}
