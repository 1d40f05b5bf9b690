/* Who owns an object's monitor, in each of HotSpot's ways of locking. */
#include "hotspot/stack/threads.h"

#include "base/text.h"
#include "hotspot/flags.h"
#include "hotspot/gc/references.h"
#include "hotspot/gc/zgc.h"
#include "vm/objects.h"

enum { MAX_MONITORS = 1 << 24, MAX_LOCK_STACK = 64 };
/* Owners that are no thread. */
enum { NO_OWNER, OWNER_IN_LOCK_STACK, OWNER_DEFLATING };

addr_t monitor_object(struct hotspot *hs, addr_t monitor)
{
    addr_t slot = monitor + hs->layout.monitor_object.value;
    return live_object(hs->layout.monitors_are_weak ? read_handle(hs, slot)
                                                    : read_reference(hs, slot, REFERENCE_WIDE, 0));
}

static void index_lock_stack(struct hotspot *hs, const struct vm_thread *thread)
{
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    addr_t stack = thread->address + layout->thread_lock_stack.value;
    addr_t top = thread->address + read_field(&reader, stack, layout->lock_stack_top);
    addr_t base = stack + layout->lock_stack_base.value;
    if (reader.failed || top <= base)
        return;
    struct stack_colours colours = zgc_stack_colours(hs, thread->address);
    for (addr_t at = base; at < min_u64(top, word_at(base, MAX_LOCK_STACK)); at += WORD_SIZE) {
        addr_t object =
            live_object(read_reference(hs, at, REFERENCE_PLAIN, zgc_frame_colour(&colours, 0)));
        if (object)
            map_put(&hs->vm.arena, &hs->now.lock_stack_owners, object, thread);
    }
}

/* Once, or the cost would be that of every thread for every lock. */
static void index_owners(struct hotspot *hs)
{
    if (hs->now.owners.count)
        return;
    LIST_EACH (thread, java_threads(hs)) {
        struct reader reader = hotspot_reader(hs);
        uint64_t id = read_field(&reader, thread->address, hs->layout.thread_owner_id);
        map_put(&hs->vm.arena, &hs->now.owners, id ? id : thread->address, thread);
        index_lock_stack(hs, thread);
    }
}

static const struct vm_thread *thread_with_stack_at(struct hotspot *hs, addr_t address)
{
    LIST_EACH (thread, java_threads(hs))
        if (range_holds(thread->stack, address))
            return thread;
    return NULL;
}

/* `mark` is an address in a thread's stack, the thread's record or id, or OWNER_IN_LOCK_STACK. */
static bool find_owner(struct hotspot *hs, addr_t object, uint64_t mark, addr_t *owner)
{
    index_owners(hs);
    const struct vm_thread *thread = mark == OWNER_IN_LOCK_STACK
                                         ? map_get(&hs->now.lock_stack_owners, object)
                                         : map_get(&hs->now.owners, mark);
    if (!thread && mark != OWNER_IN_LOCK_STACK)
        thread = thread_with_stack_at(hs, mark);
    if (!thread)
        return false; /* a virtual thread that is not mounted, if any */
    *owner = thread->mounted ? thread->mounted : thread->object;
    return *owner;
}

static void index_monitors(struct hotspot *hs)
{
    const struct layout *layout = &hs->layout;
    SCRATCH_ARENA(scratch);
    struct map seen = {0};
    struct reader reader = hotspot_reader(hs);
    for (addr_t at = read_field(&reader, layout->monitors_in_use.value, layout->monitor_list_head);
         at && seen.count < MAX_MONITORS && !map_get(&seen, at);
         at = read_field(&reader, at, layout->monitor_next)) {
        map_put(&scratch, &seen, at, hs);
        addr_t object = monitor_object(hs, at);
        /* The newest comes first; an older one for the same object is being deflated. */
        if (object && !map_get(&hs->now.monitors, object))
            map_put(&hs->vm.arena, &hs->now.monitors, object,
                    arena_copy(&hs->vm.arena, &at, sizeof at));
    }
    hs->now.monitors_read = true;
}

static addr_t find_monitor(struct hotspot *hs, addr_t object)
{
    if (!hs->now.monitors_read)
        index_monitors(hs);
    const addr_t *monitor = map_get(&hs->now.monitors, object);
    return monitor ? *monitor : 0;
}

static bool inflated_owner(struct hotspot *hs, addr_t object, uint64_t mark, addr_t *owner)
{
    struct reader reader = hotspot_reader(hs);
    addr_t monitor =
        read_setting(hs, &reader, MONITOR_TABLE) ? find_monitor(hs, object) : mark - MARK_MONITOR;
    uint64_t holder = read_field(&reader, monitor, hs->layout.monitor_owner);
    if (holder == OWNER_IN_LOCK_STACK &&
        read_setting(hs, &reader, LOCKING_MODE) != LOCKS_IN_LOCK_STACK)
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
        if (read_setting(hs, &reader, LOCKING_MODE) == LOCKS_IN_LOCK_STACK)
            mark = OWNER_IN_LOCK_STACK;
        return mark && !reader.failed && find_owner(hs, object, mark, owner);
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
    /* One that has been woken is RUNNABLE until it has a carrier, and has yet to enter. */
    bool in_wait = thread->state && ends_with(thread->state, "WAITING");
    *(in_wait ? &thread->waiting_on : &thread->entering) = object;
    thread->monitor_unreadable = !object;
}
