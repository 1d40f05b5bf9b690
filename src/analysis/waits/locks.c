#include "analysis/waits/locks.h"

#include "analysis/waits/futures.h"
#include "analysis/waits/monitors.h"
#include "analysis/waits/native_waits.h"
#include "analysis/waits/synchronizers.h"
#include "base/text.h"
#include "vm/objects.h"

struct survey {
    struct vm *vm;
    struct lock_graph graph;
    struct map indices[WAIT_KINDS]; /* of the locks, by object */
    bool lists_idle_monitors;
};

/* The pointer is good until the next call. */
static struct lock *lock_for(struct survey *survey, addr_t object, enum wait_kind kind)
{
    struct arena *arena = &survey->vm->arena;
    const size_t *index = map_get(&survey->indices[kind], object);
    if (!index) {
        index = arena_copy(arena, &survey->graph.locks.count, sizeof *index);
        map_put(arena, &survey->indices[kind], object, index);
        LIST_ADD(arena, &survey->graph.locks, (struct lock){.kind = kind, .object = object});
    }
    return &survey->graph.locks.items[*index];
}

static void cannot_check(struct survey *survey, const struct thread *thread, enum wait_kind kind,
                         const char *why)
{
    survey->graph.checked = false;
    survey->graph.unfollowed |= 1U << kind;
    warn_partial(survey->vm->warnings, "thread \"%s\" could not be checked for deadlock: %s",
                 thread->name, why);
}

/* The monitor that its frames show it to be blocked on or waiting on, besides those it owns. */
struct released {
    addr_t object;
    enum hold hold;
};

static void add_frame_lock(struct survey *survey, const struct thread *thread,
                           const struct frame_lock *held, struct released *released)
{
    enum hold hold = hold_of(survey->vm, thread, held);
    addr_t object = value_reference(held->object);
    if (hold == HOLD_ELIMINATED)
        return;
    if (!object || hold == HOLD_UNKNOWN) {
        warn_partial(survey->vm->warnings, "a monitor of thread \"%s\" could not be read",
                     thread->name);
    } else if (hold == HOLD_LOCKED) {
        struct lock *lock = lock_for(survey, object, WAIT_MONITOR);
        lock->owner = thread;
        lock->owner_name = thread->name;
    } else {
        *released = (struct released){object, hold};
    }
}

static struct released add_frames(struct survey *survey, const struct thread *thread)
{
    struct vm *vm = survey->vm;
    struct released released = {0};
    LIST_EACH (frame, &thread->frames) {
        frame_lock_list locks = {0};
        if (frame->method && !vm->ops->stacks.frame_locks(vm, frame, &locks) &&
            survey->lists_idle_monitors)
            warn(vm->warnings,
                 "thread \"%s\" is in code that records no monitors, so those that nobody waits "
                 "for may be missing",
                 thread->name);
        LIST_EACH (held, &locks)
            add_frame_lock(survey, thread, held, &released);
    }
    if (thread->stopped_because && !thread->lacks_only_native_frames)
        warn_partial(vm->warnings,
                     "the stack of thread \"%s\" is incomplete, so monitors that nobody waits for "
                     "may be missing",
                     thread->name);
    return released;
}

static void add_thread(struct survey *survey, const struct thread *thread)
{
    struct arena *arena = &survey->vm->arena;
    struct released released = add_frames(survey, thread);
    /* A carrier's state is that of its virtual thread, which is listed too. */
    bool blocked =
        is_blocked(thread) && (!is_carrying(thread) || thread->entering || thread->waiting_on);
    addr_t monitor = thread->entering ? thread->entering : thread->waiting_on;
    if (!monitor && (blocked || released.hold == HOLD_WAITING))
        monitor = released.object;

    addr_t lock;
    if (monitor && (blocked || thread->entering))
        LIST_ADD(arena, &lock_for(survey, monitor, WAIT_MONITOR)->waiters, thread);
    else if (monitor)
        LIST_ADD(arena, &lock_for(survey, monitor, WAIT_MONITOR)->sleepers, thread);
    else if (thread->monitor_unreadable || blocked)
        cannot_check(survey, thread, WAIT_MONITOR, "the monitor that it waits for is unreadable");
    else if (!thread->state && !survey->vm->starting)
        cannot_check(survey, thread, WAIT_MONITOR, "its state is unreadable");
    else if (!is_waiting(thread))
        return;
    else if (!parked_on(survey->vm, thread->object, &lock))
        cannot_check(survey, thread, WAIT_CONCURRENT, "what it is parked on is unreadable");
    else if (lock)
        LIST_ADD(arena, &lock_for(survey, lock, WAIT_CONCURRENT)->waiters, thread);
}

static bool find_readers(struct survey *survey, struct lock *lock)
{
    bool known = true;
    LIST_EACH (thread, survey->graph.threads) {
        bool holds;
        if (!thread->object)
            continue;
        if (!holds_read_lock(survey->vm, lock->object, thread->object, &holds))
            known = false;
        else if (holds)
            LIST_ADD(&survey->vm->arena, &lock->readers, thread);
    }
    return known;
}

/* Asks the lock itself: JNI can enter a monitor with no frame to show for it. */
static bool find_owner(struct survey *survey, struct lock *lock)
{
    struct vm *vm = survey->vm;
    addr_t owner;
    if (!(lock->kind == WAIT_CONCURRENT ? exclusive_owner(vm, lock->object, &owner)
                                        : vm->ops->stacks.monitor_owner(vm, lock->object, &owner)))
        return false;
    if (!owner)
        return !is_read_write_lock(vm, lock->object) || find_readers(survey, lock);
    lock->owner = map_get(&survey->graph.by_object, owner);
    lock->owner_name = lock->owner ? lock->owner->name : thread_object_name(vm, owner);
    return lock->owner_name != NULL;
}

/* A thread that has just been handed a monitor may not have noticed yet. */
static void drop_owner_from_waiters(struct lock *lock)
{
    size_t kept = 0;
    LIST_EACH (waiter, &lock->waiters)
        if (*waiter != lock->owner)
            lock->waiters.items[kept++] = *waiter;
    lock->waiters.count = kept;
}

static void find_heir(struct survey *survey, struct lock *lock)
{
    const struct lock_graph *graph = &survey->graph;
    if (!graph->scheduler.full || lock->owner_name || lock->readers.count)
        return;
    const struct thread *next = map_get(&graph->by_object, next_in_line(survey->vm, lock->object));
    if (next && node_of(graph, next)->wait.kind == WAIT_CARRIER)
        lock->heir = next;
}

/* While a lock is held for reading, it is a writer ahead in the line that keeps a reader out. */
static void find_passing_readers(struct survey *survey, const struct lock *lock)
{
    address_list line = threads_in_line(survey->vm, lock->object);
    LIST_EACH (object, &line) {
        const struct thread *thread = map_get(&survey->graph.by_object, *object);
        struct wait_node *node = thread ? node_of(&survey->graph, thread) : NULL;
        if (!node || node->wait.timed)
            continue;
        if (!find_java_frame(with_frames(survey->vm, thread), "$ReadLock", "lock", SIZE_MAX))
            return;
        node->behind_timed = true;
    }
}

static void resolve_java_lock(struct survey *survey, struct lock *lock)
{
    lock->owner_unknown = !lock->owner && !find_owner(survey, lock);
    if (lock->owner_unknown && lock->waiters.count)
        cannot_check(survey, lock->waiters.items[0], lock->kind,
                     "its lock does not say who holds it");
    if (lock->kind == WAIT_MONITOR)
        drop_owner_from_waiters(lock);
    else
        find_heir(survey, lock);
    if (lock->readers.count)
        find_passing_readers(survey, lock);
    /* A frame may know a monitor's owner where the object does not. */
    LIST_EACH (waiter, &lock->waiters) {
        struct wait *wait = &node_of(&survey->graph, *waiter)->wait;
        wait->holder_unknown = lock->owner_unknown;
        if (lock->owner && !wait->holder)
            set_holder(survey->vm, wait, lock->owner->object);
    }
}

static const struct thread *holder_of(const struct lock_graph *graph, const struct wait *wait)
{
    if (wait->holder)
        return map_get(&graph->by_object, wait->holder);
    const struct thread *found = NULL;
    for (size_t i = 0; wait->native_holder && i < graph->threads->count; i++)
        if (graph->threads->items[i].os_thread == wait->native_holder)
            found = &graph->threads->items[i];
    return found;
}

static void add_worker_wait(struct survey *survey, const struct thread *thread, enum wait_kind kind,
                            addr_t pool, thread_pointer_list workers)
{
    struct lock *lock = lock_for(survey, pool, kind);
    lock->any_will_do = true;
    lock->readers = workers;
    LIST_ADD(&survey->vm->arena, &lock->waiters, thread);
}

static void add_other_wait(struct survey *survey, const struct thread *thread)
{
    struct vm *vm = survey->vm;
    const struct scheduler *scheduler = &survey->graph.scheduler;
    struct wait_node *node = node_of(&survey->graph, thread);
    struct wait *wait = &node->wait;
    if (wait->kind == WAIT_CARRIER && scheduler->full && is_scheduled_by(vm, thread, scheduler))
        add_worker_wait(survey, thread, WAIT_CARRIER, scheduler->object, scheduler->mounted);
    if (node->pool && pool_size(vm, node->pool) != POOL_OPEN)
        add_worker_wait(survey, thread, WAIT_FUTURE, node->pool->object, node->pool->workers);
    if (wait->kind < WAIT_JOIN || wait->kind > WAIT_NATIVE_MUTEX ||
        (!wait->holder_name && !wait->holder_unknown))
        return;
    struct lock *lock = lock_for(survey, wait->object, wait->kind);
    if (!lock->waiters.count)
        lock->owner = holder_of(&survey->graph, wait);
    lock->owner_name = wait->holder_name = lock->owner ? lock->owner->name : wait->holder_name;
    lock->owner_unknown = wait->holder_unknown;
    LIST_ADD(&vm->arena, &lock->waiters, thread);
    if (wait->holder_unknown && !wait->timed)
        cannot_check(
            survey, thread, wait->kind,
            arena_format(&vm->arena, "nothing says who holds %s", wait_description(vm, wait)));
}

/* A wait that cannot be seen spoils the answer only if another thread is known to depend on it. */
static void note_unseen_waits(struct survey *survey)
{
    struct lock_graph *graph = &survey->graph;
    LIST_EACH (thread, graph->threads)
        if (!node_of(graph, thread)->wait.kind && !can_see_native_wait(survey->vm, thread))
            graph->unfollowed |= 1U << WAIT_NATIVE_MUTEX;
    LIST_EACH (lock, &graph->locks)
        if (lock->owner && lock->waiters.count && lock->waiters.items[0]->java &&
            !node_of(graph, lock->owner)->wait.kind &&
            !can_see_native_wait(survey->vm, lock->owner))
            cannot_check(survey, lock->owner, WAIT_NATIVE_MUTEX,
                         "it is in native code, and the target lacks its system call");
}

const pool_list *graph_pools(struct vm *vm, struct lock_graph *graph)
{
    if (!graph->pools) {
        pool_list pools = find_pools(vm, graph->threads);
        graph->pools = arena_copy(&vm->arena, &pools, sizeof pools);
    }
    return graph->pools;
}

static struct lock_graph read_graph(struct vm *vm, const thread_list *threads,
                                    bool lists_idle_monitors)
{
    /* A thread that is missing from the list could be part of a cycle. */
    struct survey survey = {
        .vm = vm,
        .lists_idle_monitors = lists_idle_monitors,
        .graph = {.threads = threads,
                  .nodes = ARENA_ARRAY(&vm->arena, struct wait_node, threads->count),
                  .checked = !vm->warnings->partial}};
    struct lock_graph *graph = &survey.graph;
    bool lacks_carrier = false;
    LIST_EACH (thread, threads) {
        if (thread->object)
            map_put(&vm->arena, &graph->by_object, thread->object, thread);
        if (thread->java)
            add_thread(&survey, thread);
        node_of(graph, thread)->wait = read_wait(vm, thread);
        lacks_carrier |= node_of(graph, thread)->wait.kind == WAIT_CARRIER;
    }
    if (lacks_carrier)
        graph->scheduler = find_scheduler(vm, threads);
    LIST_EACH (lock, &graph->locks)
        resolve_java_lock(&survey, lock);
    const struct thread *unfollowed = follow_futures(vm, graph);
    if (unfollowed)
        cannot_check(&survey, unfollowed, WAIT_FUTURE,
                     "the task of its future may be in a queue or a frame that could not be read");
    LIST_EACH (thread, threads)
        add_other_wait(&survey, thread);
    note_unseen_waits(&survey);
    find_deadlocks(&vm->arena, graph);
    return *graph;
}

struct lock_graph read_locks(struct vm *vm, const thread_list *threads)
{
    return read_graph(vm, threads, true);
}

struct lock_graph *read_graph_quickly(struct vm *vm)
{
    thread_list *threads = ARENA_NEW(&vm->arena, thread_list);
    *threads = collect_some_threads(
        vm, (struct thread_choice){.unmounted = true, .may_leave_unwalked = true});
    struct lock_graph graph = read_graph(vm, threads, false);
    return arena_copy(&vm->arena, &graph, sizeof graph);
}
