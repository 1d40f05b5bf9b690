/* A thread that ends gives up its monitors, but no other lock. */
#include "analysis/stack/java_threads.h"
#include "analysis/waits/synchronizers.h"
#include "base/text.h"
#include "findings/detector.h"

/* The name of a holder that has ended, or NULL. */
static const char *ended_holder(struct inquiry *inquiry, const struct lock *lock,
                                const struct wait *wait)
{
    struct vm *vm = inquiry->vm;
    if (wait->holder_ended)
        return wait->holder_name;
    addr_t reader =
        lock->kind == WAIT_CONCURRENT && !lock->owner_name ? first_reader(vm, lock->object) : 0;
    return reader && java_thread_has_ended(vm, reader) ? java_thread_name(vm, reader) : NULL;
}

const char *detect_abandoned_locks(struct inquiry *inquiry)
{
    LIST_EACH (lock, &inquiry->graph->locks) {
        if ((lock->kind != WAIT_CONCURRENT && lock->kind != WAIT_NATIVE_MUTEX) ||
            !lock->waiters.count)
            continue;
        const struct wait *wait = &node_of(inquiry->graph, lock->waiters.items[0])->wait;
        const char *holder = ended_holder(inquiry, lock, wait);
        if (!holder)
            continue;
        /* A library's own synchronizer may let another thread release it. */
        bool certain = !wait->class || starts_with(wait->class->name, CONCURRENT "locks.Reentrant");
        struct finding *finding = add_finding(inquiry, "abandoned-lock", PROBLEM, certain,
                                              "\"%s\" has ended without releasing %s%s", holder,
                                              wait->holder_ended ? "" : "the read half of ",
                                              wait_description(inquiry->vm, wait));
        add_threads(inquiry, finding, &lock->waiters);
        add_waits_evidence(inquiry, finding, &lock->waiters);
        add_next_stack(inquiry, finding, lock->waiters.items[0]);
    }
    return NULL;
}
