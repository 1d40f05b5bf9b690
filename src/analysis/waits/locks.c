#include "analysis/waits/locks.h"

#include "analysis/waits/monitors.h"
#include "analysis/waits/synchronizers.h"
#include "base/text.h"
#include "vm/objects.h"

struct survey {
    struct vm *vm;
    const thread_list *threads;
    struct lock_graph graph;
    struct map indices[2]; /* of the locks, by object: monitors, then concurrent ones */
    struct map by_object;  /* the threads */
    struct parking parking;
};

/* The pointer is good until the next call. */
static struct lock *lock_for(struct survey *survey, addr_t object, bool concurrent)
{
    struct arena *arena = &survey->vm->arena;
    const size_t *index = map_get(&survey->indices[concurrent], object);
    if (!index) {
        index = arena_copy(arena, &survey->graph.locks.count, sizeof *index);
        map_put(arena, &survey->indices[concurrent], object, index);
        LIST_ADD(arena, &survey->graph.locks,
                 (struct lock){.object = object, .concurrent = concurrent});
    }
    return &survey->graph.locks.items[*index];
}

static void cannot_check(struct survey *survey, const struct thread *thread, const char *why)
{
    survey->graph.checked = false;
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
        struct lock *lock = lock_for(survey, object, false);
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
        if (frame->method && !vm->ops->stacks.frame_locks(vm, frame, &locks))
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
    bool carrier = !thread->is_virtual && thread->vm_thread->mounted;
    bool blocked = is_blocked(thread) && (!carrier || thread->entering || thread->waiting_on);
    addr_t monitor = thread->entering ? thread->entering : thread->waiting_on;
    if (!monitor && (blocked || released.hold == HOLD_WAITING))
        monitor = released.object;

    addr_t lock;
    if (monitor && (blocked || thread->entering))
        LIST_ADD(arena, &lock_for(survey, monitor, false)->waiters, thread);
    else if (monitor)
        LIST_ADD(arena, &lock_for(survey, monitor, false)->sleepers, thread);
    else if (thread->monitor_unreadable || blocked)
        cannot_check(survey, thread, "the monitor that it waits for is unreadable");
    else if (!thread->state && !survey->vm->starting)
        cannot_check(survey, thread, "its state is unreadable");
    else if (!is_waiting(thread))
        return;
    else if (!parked_on(&survey->parking, thread->object, &lock))
        cannot_check(survey, thread, "what it is parked on is unreadable");
    else if (lock)
        LIST_ADD(arena, &lock_for(survey, lock, true)->waiters, thread);
}

static bool find_readers(struct survey *survey, struct lock *lock)
{
    bool known = true;
    LIST_EACH (thread, survey->threads) {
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
    if (!(lock->concurrent ? exclusive_owner(vm, lock->object, &owner)
                           : vm->ops->stacks.monitor_owner(vm, lock->object, &owner)))
        return false;
    if (!owner)
        return !is_read_write_lock(vm, lock->object) || find_readers(survey, lock);
    lock->owner = map_get(&survey->by_object, owner);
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

struct lock_graph read_locks(struct vm *vm, const thread_list *threads)
{
    /* A thread that is missing from the list could be part of a cycle. */
    struct survey survey = {
        .vm = vm, .threads = threads, .graph.checked = !vm->warnings->partial, .parking.vm = vm};
    LIST_EACH (thread, threads) {
        if (thread->object)
            map_put(&vm->arena, &survey.by_object, thread->object, thread);
        if (thread->java)
            add_thread(&survey, thread);
    }
    LIST_EACH (lock, &survey.graph.locks) {
        lock->owner_unknown = !lock->owner && !find_owner(&survey, lock);
        if (lock->owner_unknown && lock->waiters.count)
            cannot_check(&survey, lock->waiters.items[0], "its lock does not say who holds it");
        if (!lock->concurrent)
            drop_owner_from_waiters(lock);
    }
    find_deadlocks(&vm->arena, threads, &survey.graph);
    return survey.graph;
}
