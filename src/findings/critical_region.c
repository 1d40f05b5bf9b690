/* Native code holds an array in place, and so holds back a collection that others wait for. */
#include "analysis/heap/counters.h"
#include "findings/detector.h"

const char *detect_critical_region(struct inquiry *inquiry)
{
    struct vm *vm = inquiry->vm;
    thread_pointer_list stalled = threads_waiting(inquiry, WAIT_GC), holders = {0};
    if (inquiry->crashed || !stalled.count)
        return NULL;
    enum lasting lasting = PASSED;
    bool sleeps = false;
    LIST_EACH (thread, inquiry->graph->threads) {
        if (!thread->java || !thread->vm_thread->address || is_carrying(thread) ||
            !vm->ops->progress.thread(vm, thread->vm_thread->address, NULL).in_critical)
            continue;
        enum lasting own =
            has_lasted(inquiry, "critical", (uint64_t)(thread->tid ?: thread->carrier),
                       count_collections(&inquiry->counters, false));
        if (own == PASSED)
            continue;
        lasting = own;
        sleeps |= node_of(inquiry->graph, thread)->wait.kind != WAIT_NONE;
        LIST_ADD(&vm->arena, &holders, thread);
    }
    if (!holders.count)
        return NULL;
    struct finding *finding =
        add_finding(inquiry, "jni-critical", lasting == LASTED || sleeps ? PROBLEM : NOTE,
                    lasting == LASTED && !inquiry->no_counters_because,
                    "\"%s\" is in a JNI critical region, which holds back the collector",
                    holders.items[0]->name);
    add_threads(inquiry, finding, &holders);
    add_waits_evidence(inquiry, finding, &holders);
    add_waits_evidence(inquiry, finding, &stalled);
    add_evidence(inquiry, finding,
                 lasting == LASTED
                     ? "a second later it was still there, and nothing had been collected"
                     : "one moment does not show for how long it has been there");
    add_next_stack(inquiry, finding, holders.items[0]);
    return NULL;
}
