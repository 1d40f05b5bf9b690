/* Who owns an object's monitor, in each of HotSpot's ways of locking. */
#include "hotspot/threads.h"

#include "base/text.h"
#include "hotspot/flags.h"
#include "hotspot/references.h"
#include "hotspot/zgc.h"
#include "vm/objects.h"

enum { MAX_MONITORS = 1 << 24, MAX_LOCK_STACK = 64, LIGHTWEIGHT_MODE = 2 };
/* Owners that are no thread. */
enum { NO_OWNER, OWNER_IN_LOCK_STACK, OWNER_DEFLATING };

addr_t monitor_object(struct hotspot *hs, addr_t monitor)
{
    addr_t slot = monitor + hs->layout.monitor_object.value;
    /* Monitors began to hold their objects weakly when they got a list of their own. */
    return live_object(hs->layout.monitors_in_use.present
                           ? read_handle(hs, slot)
                           : read_reference(hs, slot, REFERENCE_WIDE, 0));
}

static bool in_lock_stack(struct hotspot *hs, const struct vm_thread *thread, addr_t object)
{
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    addr_t stack = thread->address + layout->thread_lock_stack.value;
    addr_t top = thread->address + read_field(&reader, stack, layout->lock_stack_top);
    addr_t base = stack + layout->lock_stack_base.value;
    struct stack_colours colours = zgc_stack_colours(hs, thread->address);
    for (addr_t at = base; at < min_u64(top, word_at(base, MAX_LOCK_STACK)); at += WORD_SIZE)
        if (live_object(read_reference(hs, at, REFERENCE_PLAIN, zgc_frame_colour(&colours, 0))) ==
            object)
            return true;
    return false;
}

/* `mark` is an address in a thread's stack, the thread's record or id, or OWNER_IN_LOCK_STACK. */
static bool find_owner(struct hotspot *hs, addr_t object, uint64_t mark, addr_t *owner)
{
    LIST_EACH (thread, java_threads(hs)) {
        struct reader reader = hotspot_reader(hs);
        bool owns =
            mark == OWNER_IN_LOCK_STACK
                ? in_lock_stack(hs, thread, object)
                : mark == thread->address || range_holds(thread->stack, mark) ||
                      mark == read_field(&reader, thread->address, hs->layout.thread_owner_id);
        if (owns) {
            *owner = thread->mounted ? thread->mounted : thread->object;
            return *owner;
        }
    }
    return false; /* a virtual thread that is not mounted, if any */
}

static addr_t find_monitor(struct hotspot *hs, addr_t object)
{
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    addr_t monitor = read_field(&reader, layout->monitors_in_use.value, layout->monitor_list_head);
    for (size_t count = 0; monitor && count < MAX_MONITORS; count++) {
        if (monitor_object(hs, monitor) == object)
            return monitor;
        monitor = read_field(&reader, monitor, layout->monitor_next);
    }
    return 0;
}

static bool inflated_owner(struct hotspot *hs, addr_t object, uint64_t mark, addr_t *owner)
{
    struct reader reader = hotspot_reader(hs);
    addr_t monitor =
        flag_number(hs, "UseObjectMonitorTable") ? find_monitor(hs, object) : mark - MARK_MONITOR;
    uint64_t holder = read_field(&reader, monitor, hs->layout.monitor_owner);
    if (holder == OWNER_IN_LOCK_STACK && flag_number(hs, "LockingMode") != LIGHTWEIGHT_MODE)
        holder = read_field(&reader, monitor, hs->layout.monitor_stack_locker);
    if (reader.failed)
        return false;
    return holder == NO_OWNER || holder == OWNER_DEFLATING || holder == UINT64_MAX ||
           find_owner(hs, object, holder, owner);
}

bool hotspot_monitor_owner(struct vm *vm, addr_t object, addr_t *owner)
{
    struct hotspot *hs = hotspot_of(vm);
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    uint64_t mark = read_u64(&reader, object);
    *owner = 0;
    if (reader.failed || hs->now.heap.in_pause)
        return false;
    switch (mark & MARK_LOCK_MASK) {
    case MARK_UNLOCKED:
        /* A bias towards a thread does not say whether that thread is inside. */
        return !layout->biased_lock_pattern.present ||
               (mark & MARK_TAG_MASK) != layout->biased_lock_pattern.value ||
               mark < layout->biased_lock_alignment.value;
    case MARK_LOCKED:
        if (flag_number(hs, "LockingMode") == LIGHTWEIGHT_MODE)
            mark = OWNER_IN_LOCK_STACK;
        return mark && find_owner(hs, object, mark, owner);
    case MARK_MONITOR:
        return inflated_owner(hs, object, mark, owner);
    default:
        return false;
    }
}

/* The VM links such a thread to a record, not exported, whose fifth word is the monitor. */
void hotspot_unmounted_monitor(struct vm *vm, struct vm_thread *thread)
{
    enum { WAITER_MONITOR = 4 };
    struct java_value waiter = object_field(vm, thread->object, "objectWaiter");
    if (waiter.status != VALUE_LIVE || !waiter.bits)
        return;
    struct reader reader = reader_of(vm->target);
    addr_t object =
        monitor_object(hotspot_of(vm), read_pointer(&reader, word_at(waiter.bits, WAITER_MONITOR)));
    bool blocked = thread->state && equals(thread->state, "BLOCKED");
    *(blocked ? &thread->entering : &thread->waiting_on) = object;
    thread->monitor_unreadable = !object;
}
