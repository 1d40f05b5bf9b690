#include "analysis/waits/monitors.h"

#include "base/text.h"
#include "vm/objects.h"

bool is_waiting(const struct thread *thread)
{
    return thread->state && ends_with(thread->state, "WAITING");
}

bool is_blocked(const struct thread *thread)
{
    return thread->state && equals(thread->state, "BLOCKED");
}

enum hold hold_of(struct vm *vm, const struct thread *thread, const struct frame_lock *lock)
{
    if (lock->eliminated)
        return HOLD_ELIMINATED;
    addr_t object = value_reference(lock->object);
    if (!object)
        return thread->monitor_unreadable ? HOLD_UNKNOWN : HOLD_LOCKED;
    /* A thread that has been notified is still in wait(), but now competes for the monitor. */
    if (object == thread->waiting_on)
        return is_blocked(thread) ? HOLD_BLOCKED : HOLD_WAITING;
    if (object == thread->entering)
        return HOLD_BLOCKED;

    /* The frame's record is made first, so a thread that spins for the monitor has one too. */
    addr_t owner;
    if (!vm->ops->stacks.monitor_owner(vm, object, &owner))
        return thread->monitor_unreadable ? HOLD_UNKNOWN : HOLD_LOCKED;
    if (owner == thread->object)
        return HOLD_LOCKED;
    return is_waiting(thread) ? HOLD_WAITING : HOLD_BLOCKED;
}

const char *hold_name(enum hold hold)
{
    static const char *const names[] = {
        [HOLD_LOCKED] = "locked",         [HOLD_BLOCKED] = "blocked", [HOLD_WAITING] = "waiting",
        [HOLD_ELIMINATED] = "eliminated", [HOLD_UNKNOWN] = "unknown",
    };
    return names[hold];
}
