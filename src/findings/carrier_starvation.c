/* Virtual threads that wait without giving up their carriers, until none is left for the others. */
#include "base/text.h"
#include "findings/detector.h"

enum { SHOWN_CARRIERS = 3 };

static void add_pinning(struct inquiry *inquiry, struct finding *finding,
                        const struct thread *thread)
{
    struct vm *vm = inquiry->vm;
    const struct frame *innermost = innermost_java_frame(&thread->frames), *found = NULL;
    const char *reason = NULL;
    LIST_EACH (frame, &thread->frames) {
        frame_lock_list locks = {0};
        if (!frame->method)
            continue;
        bool calls_back = frame->kind == FRAME_NATIVE_METHOD && frame != innermost &&
                          !is_jdk_class(frame->method->holder->name);
        /* From Java 24 on a monitor pins nothing, so the other two reasons go first. */
        if (calls_back || equals(frame->method->name, "<clinit>")) {
            found = frame;
            reason = calls_back ? "a native method" : "a class's initializer";
            break;
        }
        if (!found && vm->ops->stacks.frame_locks(vm, frame, &locks) && locks.count) {
            found = frame;
            reason = "`synchronized`";
        }
    }
    if (found)
        add_evidence(inquiry, finding, "  it is pinned by %s, in %s", reason,
                     frame_place(vm, found));
}

static const deadlock *cycle_through(const struct lock_graph *graph, const struct lock *lock)
{
    LIST_EACH (cycle, &graph->deadlocks)
        LIST_EACH (link, cycle)
            if (&graph->locks.items[link->lock] == lock)
                return cycle;
    return NULL;
}

static void add_cycle(struct inquiry *inquiry, struct finding *finding, const deadlock *cycle)
{
    LIST_EACH (link, cycle) {
        const struct lock *lock = &inquiry->graph->locks.items[link->lock];
        if (lock->heir)
            add_evidence(inquiry, finding, "that lock is free, but \"%s\" is first in line for it",
                         lock->heir->name);
        if (!link->thread->carrier) {
            LIST_ADD(&inquiry->vm->arena, &finding->threads, link->thread);
            add_wait_evidence(inquiry, finding, link->thread);
        }
    }
}

static void report(struct inquiry *inquiry, const struct lock *lock)
{
    const thread_pointer_list *pinned = &lock->readers;
    bool passes = false;
    LIST_EACH (thread, pinned) {
        const struct wait *wait = &node_of(inquiry->graph, *thread)->wait;
        if (!wait->kind || wait->kind == WAIT_GC || wait->kind == WAIT_SAFEPOINT)
            return;
        passes |= wait->timed || wait->kind == WAIT_IO || wait->kind == WAIT_MONITOR;
    }
    const deadlock *cycle = cycle_through(inquiry->graph, lock);
    enum lasting lasting = cycle ? LASTED : have_stood_still(inquiry, pinned);
    if (lasting == PASSED)
        return;
    struct finding *finding = add_finding(
        inquiry, "carrier-starvation", lasting == SEEN_ONCE && passes ? NOTE : PROBLEM,
        lasting == LASTED, "Pinned virtual threads hold %s, and %zu that could run cannot%s",
        pinned->count == 1 ? "the only carrier"
                           : arena_format(&inquiry->vm->arena, "all %zu carriers", pinned->count),
        lock->waiters.count, cycle ? ": this is a deadlock" : "");
    add_threads(inquiry, finding, pinned);
    for (size_t i = 0; i < min_u64(pinned->count, SHOWN_CARRIERS); i++) {
        add_wait_evidence(inquiry, finding, pinned->items[i]);
        add_pinning(inquiry, finding, pinned->items[i]);
    }
    if (cycle)
        add_cycle(inquiry, finding, cycle);
    else if (lasting == LASTED)
        add_evidence(inquiry, finding, "none of the carriers ran for a second");
    add_next_stack(inquiry, finding, pinned->items[0]);
}

const char *detect_carrier_starvation(struct inquiry *inquiry)
{
    LIST_EACH (lock, &inquiry->graph->locks)
        if (lock->kind == WAIT_CARRIER)
            report(inquiry, lock);
    return NULL;
}
