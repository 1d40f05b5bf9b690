/*
 * Running threads that have had most of the CPU. Only samples tell a spin from work, so this is a
 * note that leads to `top`, and is left out where a problem says more.
 */
#include "findings/detector.h"
#include "target/activity.h"

#define LEAST_SECONDS 5.0

static double cpu_seconds(const struct vm *vm, const struct thread *thread)
{
    uint64_t microseconds;
    /* A carrier and its virtual thread count once. */
    bool known = thread->java && thread->os_thread && !is_carrying(thread) &&
                 target_cpu_time(vm->target, thread->os_thread, &microseconds);
    return known ? (double)microseconds / 1e6 : 0;
}

/*
 * The JDK's native methods mostly wait, even where no wait is known. A virtual thread's time is its
 * carrier's, which has run many others.
 */
static bool computes(const struct inquiry *inquiry, const struct thread *thread)
{
    const struct frame *frame = innermost_java_frame(&thread->frames);
    return frame && !thread->is_virtual && !node_of(inquiry->graph, thread)->wait.kind &&
           !(frame->method->access & ACCESS_NATIVE && is_jdk_class(frame->method->holder->name));
}

const char *detect_busy_threads(struct inquiry *inquiry)
{
    struct vm *vm = inquiry->vm;
    LIST_EACH (finding, &inquiry->findings)
        if (finding->severity == PROBLEM)
            return NULL;
    thread_pointer_list busy = {0};
    const struct thread *busiest = NULL;
    double all = 0, theirs = 0, most = 0;
    LIST_EACH (thread, inquiry->graph->threads) {
        double seconds = computes(inquiry, thread) ? cpu_seconds(vm, thread) : 0;
        if (seconds < LEAST_SECONDS)
            continue;
        LIST_ADD(&vm->arena, &busy, thread);
        theirs += seconds;
        if (seconds > most) {
            most = seconds;
            busiest = thread;
        }
    }
    if (!busiest)
        return NULL;
    LIST_EACH (thread, inquiry->graph->threads)
        all += cpu_seconds(vm, thread);
    if (theirs < all / 2)
        return NULL;
    struct finding *finding = add_finding(
        inquiry, "busy-thread", NOTE, true, "%s had most of the Java threads' CPU time",
        busy.count == 1 ? arena_format(&vm->arena, "\"%s\" is running, and has", busiest->name)
                        : arena_format(&vm->arena, "%zu running threads have", busy.count));
    add_threads(inquiry, finding, &busy);
    const struct frame *innermost = innermost_java_frame(&busiest->frames);
    add_wait_evidence(inquiry, finding, busiest);
    if (innermost != telling_frame(busiest))
        add_evidence(inquiry, finding, "its innermost method is %s", frame_place(vm, innermost));
    add_evidence(inquiry, finding,
                 "it has had %.0f s of their %.0f s; one moment does not tell a spin from work",
                 most, all);
    add_next_stack(inquiry, finding, busiest);
    if (target_facts(vm->target)->live)
        add_next(inquiry, finding, "top", "");
    return NULL;
}
