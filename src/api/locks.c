#include "api/api.h"

typedef LIST(const struct jvmscope_lock *) report_list;

static const jvmscope_thread *wrap_thread(jvmscope_session *session, const struct thread *thread)
{
    const jvmscope_thread *handle = api_thread(session, thread);
    if (!handle->details)
        api_set_details(handle, &node_of(session->moment.graph, thread)->wait);
    return handle;
}

static const struct jvmscope_threads *wrap_threads(jvmscope_session *session,
                                                   const thread_pointer_list *threads)
{
    const jvmscope_thread **items = API_ITEMS(session, jvmscope_thread, threads->count);
    for (size_t i = 0; i < threads->count; i++)
        items[i] = wrap_thread(session, threads->items[i]);
    struct jvmscope_threads report = {.count = threads->count, .items = items};
    return API_KEEP(session, report);
}

static struct shown_value show_lock(jvmscope_session *session, const struct lock *lock)
{
    const struct wait *wait =
        lock->waiters.count ? &node_of(session->moment.graph, lock->waiters.items[0])->wait : NULL;
    if (!wait || is_java_lock(lock) || lock->any_will_do || wait->class)
        return show_identity(session->vm, live_reference(lock->object));
    return (struct shown_value){.text = wait_description(session->vm, wait),
                                .status = VALUE_LIVE,
                                .length = NO_LENGTH,
                                .slot = NO_SLOT};
}

static const struct jvmscope_lock *wrap_lock(jvmscope_session *session, const struct lock *lock)
{
    static const thread_pointer_list nobody;
    const struct thread *owner = lock->owner;
    struct jvmscope_lock report = {
        .object = api_value(session, show_lock(session, lock)),
        .kind = wait_kind_name(lock->kind),
        .owner = owner ? wrap_thread(session, owner) : NULL,
        .owner_name = lock->owner_name,
        .owner_unknown = lock->owner_unknown,
        .readers = wrap_threads(session, lock->any_will_do ? &nobody : &lock->readers),
        .waiters = wrap_threads(session, &lock->waiters),
        .in_wait = wrap_threads(session, &lock->sleepers),
        .workers = wrap_threads(session, lock->any_will_do ? &lock->readers : &nobody),
        .address = lock->object,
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
        threads[i] = wrap_thread(session, cycle->items[i].thread);
        locks[i] = all_locks[cycle->items[i].lock];
    }
    struct jvmscope_deadlock report = {.count = cycle->count, .threads = threads, .locks = locks};
    return API_KEEP(session, report);
}

/* In every JVM the launcher's thread waits for the main thread to end. */
static bool is_routine(const struct lock *lock)
{
    return lock->kind == WAIT_JOIN && lock->waiters.count == 1 && !lock->waiters.items[0]->java;
}

static void sort_out(jvmscope_session *session, const struct jvmscope_lock **locks,
                     struct jvmscope_locks *report)
{
    struct arena *arena = api_arena(session);
    const struct lock_graph *graph = session->moment.graph;
    bool *in_cycle = ARENA_ARRAY(arena, bool, graph->locks.count);
    LIST_EACH (cycle, &graph->deadlocks)
        LIST_EACH (link, cycle)
            in_cycle[link->lock] = true;
    report_list items = {0}, others = {0};
    for (size_t i = 0; i < graph->locks.count; i++) {
        if (is_java_lock(&graph->locks.items[i]) || in_cycle[i])
            LIST_ADD(arena, &items, locks[i]);
        else if (!is_routine(&graph->locks.items[i]))
            LIST_ADD(arena, &others, locks[i]);
    }
    string_list unfollowed = {0};
    for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++)
        if (graph->unfollowed & 1U << kind)
            LIST_ADD(arena, &unfollowed, wait_kind_name(kind));
    report->count = items.count;
    report->items = items.items;
    report->other_count = others.count;
    report->others = others.items;
    report->unfollowed_count = unfollowed.count;
    report->unfollowed = unfollowed.items;
}

const struct jvmscope_locks *jvmscope_read_locks(jvmscope_session *session, jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    if (!api_may_read(session, error))
        return NULL;
    struct lock_graph graph = read_locks(session->vm, api_threads(session, true));
    session->moment.graph = API_KEEP(session, graph);
    const struct jvmscope_lock **locks =
        API_ITEMS(session, struct jvmscope_lock, graph.locks.count);
    for (size_t i = 0; i < graph.locks.count; i++)
        locks[i] = wrap_lock(session, &graph.locks.items[i]);
    const struct jvmscope_deadlock **deadlocks =
        API_ITEMS(session, struct jvmscope_deadlock, graph.deadlocks.count);
    for (size_t i = 0; i < graph.deadlocks.count; i++)
        deadlocks[i] = wrap_deadlock(session, &graph.deadlocks.items[i], locks);

    struct jvmscope_locks report = {
        .deadlock_count = graph.deadlocks.count, .deadlocks = deadlocks, .checked = graph.checked};
    sort_out(session, locks, &report);
    return API_KEEP(session, report);
}
