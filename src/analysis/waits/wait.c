#include "analysis/waits/wait.h"

#include "analysis/stack/java_threads.h"
#include "analysis/stack/virtual_threads.h"
#include "analysis/waits/io.h"
#include "analysis/waits/monitors.h"
#include "analysis/waits/native_waits.h"
#include "analysis/waits/synchronizers.h"
#include "base/text.h"
#include "vm/objects.h"

static const struct cache_key joined_threads;

void set_holder(struct vm *vm, struct wait *wait, addr_t thread)
{
    wait->holder = thread;
    wait->holder_name = thread ? java_thread_name(vm, thread) : NULL;
    wait->holder_ended = thread && java_thread_has_ended(vm, thread);
}

static struct wait wait_on(struct vm *vm, enum wait_kind kind, addr_t object)
{
    struct wait wait = {.kind = kind, .object = object, .class = object_class(vm, object)};
    if (wait.class && equals(wait.class->name, "java.lang.Class")) {
        const struct java_class *mirrored = vm->ops->objects.mirrored_class(vm, object);
        wait.subject = mirrored ? mirrored->name : NULL;
    }
    return wait;
}

/* How a thread waits is said by the JDK's frames above the program's innermost. */
static bool is_in(const struct thread *thread, const char *class, const char *prefix)
{
    enum { MOST_FRAMES = 20 };
    const struct frame *found = find_java_frame(thread, class, prefix, MOST_FRAMES);
    for (const struct frame *frame = thread->frames.items; found && frame <= found; frame++)
        if (frame->method && !is_jdk_class(frame->method->holder->name))
            return false;
    return found;
}

static struct wait monitor_wait(struct vm *vm, const struct thread *thread)
{
    struct wait wait = wait_on(vm, WAIT_MONITOR, thread->entering);
    addr_t owner = 0;
    wait.holder_unknown = !wait.object || !vm->ops->stacks.monitor_owner(vm, wait.object, &owner);
    set_holder(vm, &wait, owner == thread->object ? 0 : owner);
    return wait;
}

static bool find_class_wait(struct vm *vm, const struct thread *thread, struct wait *wait)
{
    struct awaited_class awaited = {0};
    if (!thread->vm_thread->address || is_in(thread, "java.lang.Object", "wait") ||
        !vm->ops->progress.awaited_class(vm, thread->vm_thread, &awaited))
        return false;
    *wait = (struct wait){
        .kind = WAIT_CLASS_INIT, .object = awaited.class->address, .subject = awaited.class->name};
    const struct vm_thread *initializer = vm_thread_by_record(vm, awaited.initializer);
    if (initializer)
        set_holder(vm, wait, initializer->mounted ?: initializer->object);
    wait->holder_unknown = awaited.initializer && !wait->holder;
    return true;
}

static struct wait join_wait(struct vm *vm, addr_t joined)
{
    struct wait wait = wait_on(vm, WAIT_JOIN, joined);
    set_holder(vm, &wait, joined);
    /* It is about to be woken. */
    if (wait.holder_ended)
        wait.holder_ended = (wait.holder = 0);
    return wait;
}

static bool is_in_fork_join_wait(const struct thread *thread)
{
    static const char *const methods[] = {"awaitDone", "external", "internalWait"};
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (is_in(thread, CONCURRENT "ForkJoinTask", methods[i]))
            return true;
    return false;
}

static struct wait notify_wait(struct vm *vm, const struct thread *thread)
{
    struct wait wait = wait_on(vm, WAIT_NOTIFY, thread->waiting_on);
    if (class_extends(wait.class, "java.lang.Thread") &&
        (!thread->frames.count || is_in(thread, "java.lang.Thread", "join")))
        return join_wait(vm, wait.object);
    if (is_in_fork_join_wait(thread))
        wait.kind = WAIT_FUTURE;
    return wait;
}

/* Only a virtual thread that somebody has joined has the latch, and it does not point back. */
static addr_t thread_behind_latch(struct vm *vm, addr_t sync)
{
    vm = vm->outer ?: vm;
    struct map *threads = vm_cache(vm, &joined_threads);
    if (!threads->count) {
        map_put(&vm->arena, threads, 0, vm);
        const address_list *all = quietly_find_virtual_threads(vm, NULL);
        LIST_EACH (thread, all) {
            addr_t latch = object_reference(vm, *thread, "termination");
            if (latch)
                map_put(&vm->arena, threads, object_reference(vm, latch, "sync"), thread);
        }
    }
    const addr_t *thread = map_get(threads, sync);
    return thread ? *thread : 0;
}

static struct wait future_wait(struct vm *vm, addr_t future)
{
    struct wait wait = wait_on(vm, WAIT_FUTURE, future);
    struct java_value state = inherited_field(vm, future, CONCURRENT "FutureTask", "state");
    struct java_value runner = inherited_field(vm, future, CONCURRENT "FutureTask", "runner");
    wait.holder_unknown = !value_is_known(&state) || !value_is_known(&runner);
    if (!(uint32_t)state.bits)
        set_holder(vm, &wait, value_reference(runner));
    return wait;
}

static struct wait blocker_wait(struct vm *vm, const struct thread *thread, addr_t blocker)
{
    struct wait wait = wait_on(vm, WAIT_PARK, blocker);
    if (!wait.class)
        return wait;
    if (class_extends(wait.class, CONCURRENT "FutureTask"))
        return future_wait(vm, blocker);
    if (equals(wait.class->name, CONCURRENT "CompletableFuture$Signaller"))
        return (struct wait){.kind = WAIT_FUTURE, .subject = "a CompletableFuture"};
    bool may_join = equals(wait.class->name, CONCURRENT "CountDownLatch$Sync") &&
                    (!thread->frames.count || is_in(thread, "java.lang.VirtualThread", "join"));
    addr_t joined = may_join ? thread_behind_latch(vm, blocker) : 0;
    return joined ? join_wait(vm, joined) : wait;
}

static struct wait parked_wait(struct vm *vm, const struct thread *thread)
{
    if (is_in(thread, "java.lang.Thread", "sleep"))
        return (struct wait){.kind = WAIT_SLEEP};
    if (is_in(thread, "sun.nio.ch.Poller", "poll"))
        return polled_wait(vm, thread);
    if (is_in_fork_join_wait(thread))
        return (struct wait){.kind = WAIT_FUTURE, .subject = "a ForkJoinTask"};
    addr_t lock, owner = 0;
    if (!parked_on(vm, thread->object, &lock) || !lock)
        return blocker_wait(vm, thread, park_blocker(vm, thread->object));
    struct wait wait = wait_on(vm, WAIT_CONCURRENT, lock);
    wait.holder_unknown = !exclusive_owner(vm, lock, &owner);
    set_holder(vm, &wait, owner);
    return wait;
}

static struct wait running_wait(struct vm *vm, const struct thread *thread)
{
    if (!thread->vm_thread->address)
        return (struct wait){.kind = WAIT_CARRIER};
    const struct frame *frame = innermost_java_frame(&thread->frames);
    enum thread_place place =
        vm->ops->progress.thread(vm, thread->vm_thread->address, &thread->frames).place;
    struct wait wait;
    bool is_service = !frame || starts_with(frame->method->holder->name, "java.lang.ref.");
    bool is_held = place == PLACE_SAFEPOINT || place == PLACE_COLLECTION;
    /* A wait for a class outlasts the safepoint that happens to be under way. */
    if ((place == PLACE_WAITING || is_held) && !is_service && find_class_wait(vm, thread, &wait))
        return wait;
    if (frame && is_held)
        return (struct wait){.kind = place == PLACE_COLLECTION ? WAIT_GC : WAIT_SAFEPOINT};
    return native_wait(vm, thread, place == PLACE_NATIVE);
}

static struct wait find_wait(struct vm *vm, const struct thread *thread)
{
    if (!thread->java)
        return native_wait(vm, thread, false);
    if (is_carrying(thread) || !thread->state || equals(thread->state, "NEW") ||
        equals(thread->state, "TERMINATED"))
        return (struct wait){0};
    struct wait wait;
    if (thread->entering || is_blocked(thread))
        return monitor_wait(vm, thread);
    if (thread->waiting_on)
        return find_class_wait(vm, thread, &wait) ? wait : notify_wait(vm, thread);
    return is_waiting(thread) ? parked_wait(vm, thread) : running_wait(vm, thread);
}

struct wait read_wait(struct vm *vm, const struct thread *thread)
{
    struct wait wait = find_wait(vm, thread);
    wait.timed |= thread->state && equals(thread->state, "TIMED_WAITING") && wait.kind;
    if (wait.kind != WAIT_IO)
        wait.descriptor = -1;
    return wait;
}
