#include "analysis/waits/synchronizers.h"

#include "base/limits.h"
#include "base/text.h"
#include "vm/objects.h"

#define LOCKS CONCURRENT "locks."
#define OWNABLE LOCKS "AbstractOwnableSynchronizer"

enum { MAX_THREAD_LOCALS = 1 << 20 };

/* The synchronizers that have been looked at, and the threads in their queues. */
static const struct cache_key read_queues, queued_threads;

static bool known_reference(struct java_value value, addr_t *object)
{
    *object = value_reference(value);
    return value_is_known(&value);
}

bool exclusive_owner(struct vm *vm, addr_t lock, addr_t *owner)
{
    return known_reference(inherited_field(vm, lock, OWNABLE, "exclusiveOwnerThread"), owner);
}

static struct java_value thread_of_node(struct vm *vm, addr_t node)
{
    return object_field(vm, node,
                        class_field(vm, object_class(vm, node), "waiter") ? "waiter" : "thread");
}

addr_t next_in_line(struct vm *vm, addr_t lock)
{
    addr_t node = object_reference(vm, object_reference(vm, lock, "head"), "next");
    return node ? value_reference(thread_of_node(vm, node)) : 0;
}

address_list threads_in_line(struct vm *vm, addr_t lock)
{
    enum { LONGEST_LINE = 1 << 16 };
    address_list threads = {0};
    addr_t node = object_reference(vm, lock, "head");
    while ((node = object_reference(vm, node, "next")) && threads.count < LONGEST_LINE)
        LIST_ADD(&vm->arena, &threads, value_reference(thread_of_node(vm, node)));
    return threads;
}

/* Notes each thread that waits to acquire the synchronizer. Only the backward links are sure. */
static bool read_queue(struct vm *vm, addr_t lock)
{
    const bool *earlier = map_get(vm_cache(vm, &read_queues), lock);
    if (earlier)
        return *earlier;
    addr_t node, thread;
    bool read = known_reference(object_field(vm, lock, "tail"), &node);
    SCRATCH_ARENA(scratch);
    struct map seen = {0};
    while (read && node && !map_get(&seen, node) && seen.count < MAX_VIRTUAL_THREADS) {
        map_put(&scratch, &seen, node, vm);
        read = known_reference(thread_of_node(vm, node), &thread) &&
               known_reference(object_field(vm, node, "prev"), &node);
        if (read && thread)
            map_put(&vm->arena, vm_cache(vm, &queued_threads), thread,
                    arena_copy(&vm->arena, &lock, sizeof lock));
    }
    static const bool outcomes[] = {false, true};
    map_put(&vm->arena, vm_cache(vm, &read_queues), lock, &outcomes[read && !node]);
    return read && !node;
}

/* A thread that has been signalled waits for the lock, but its blocker is still the condition. */
static bool lock_behind_condition(struct vm *vm, addr_t thread, addr_t condition, addr_t *lock)
{
    addr_t outer;
    if (!known_reference(object_field(vm, condition, "this$0"), &outer) || !read_queue(vm, outer))
        return false;
    const addr_t *queued_on = map_get(vm_cache(vm, &queued_threads), thread);
    *lock = queued_on && *queued_on == outer ? outer : 0;
    return true;
}

static struct java_value blocker_field(struct vm *vm, addr_t thread)
{
    return inherited_field(vm, thread, "java.lang.Thread", "parkBlocker");
}

addr_t park_blocker(struct vm *vm, addr_t thread)
{
    return value_reference(blocker_field(vm, thread));
}

bool parked_on(struct vm *vm, addr_t thread, addr_t *lock)
{
    addr_t blocker, owner;
    *lock = 0;
    if (!known_reference(blocker_field(vm, thread), &blocker))
        return false;
    const struct java_class *class = object_class(vm, blocker);
    if (!class)
        return !blocker;
    if (starts_with(class->name, LOCKS) && ends_with(class->name, "$ConditionObject"))
        return lock_behind_condition(vm, thread, blocker, lock);
    if (class_extends(class, LOCKS "StampedLock")) {
        *lock = blocker;
    } else if (class_extends(class, OWNABLE)) {
        /* Latches and semaphores are synchronizers too, but nobody owns them. */
        if (!exclusive_owner(vm, blocker, &owner))
            return false;
        *lock = owner || starts_with(class->name, LOCKS) ? blocker : 0;
    }
    return true;
}

bool is_read_write_lock(struct vm *vm, addr_t lock)
{
    return class_extends(object_class(vm, lock), LOCKS "ReentrantReadWriteLock$Sync");
}

/* Sets the thread's value of a ThreadLocal, 0 for none. */
static bool thread_local_value(struct vm *vm, addr_t thread, addr_t local, addr_t *value)
{
    addr_t map, table, entry, key;
    uint32_t length;
    *value = 0;
    if (!known_reference(inherited_field(vm, thread, "java.lang.Thread", "threadLocals"), &map))
        return false;
    if (!map)
        return true;
    if (!known_reference(object_field(vm, map, "table"), &table) ||
        !vm->ops->objects.array_length(vm, table, &length) || length > MAX_THREAD_LOCALS)
        return false;
    for (uint32_t i = 0; i < length; i++) {
        if (!known_reference(vm->ops->objects.array_element(vm, table, i), &entry) ||
            (entry && !known_reference(object_field(vm, entry, "referent"), &key)))
            return false;
        if (entry && key == local)
            return known_reference(object_field(vm, entry, "value"), value);
    }
    return true;
}

bool holds_read_lock(struct vm *vm, addr_t lock, addr_t thread, bool *holds)
{
    /* The lock names its first reader. Each of the others counts its holds in a ThreadLocal. */
    addr_t first, local, counter;
    if (!known_reference(object_field(vm, lock, "firstReader"), &first) ||
        !known_reference(object_field(vm, lock, "readHolds"), &local) ||
        !thread_local_value(vm, thread, local, &counter))
        return false;
    struct java_value count = object_field(vm, counter, "count");
    *holds = first == thread || (counter && (int32_t)count.bits > 0);
    return !counter || value_is_known(&count);
}

addr_t first_reader(struct vm *vm, addr_t lock)
{
    return is_read_write_lock(vm, lock) ? object_reference(vm, lock, "firstReader") : 0;
}
