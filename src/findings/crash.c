#include "analysis/crash/crash.h"

#include "findings/detector.h"

const char *detect_crash(struct inquiry *inquiry)
{
    struct vm *vm = inquiry->vm;
    struct crash crash = find_crash(vm, inquiry->graph->threads, NULL);
    inquiry->crashed = is_crash(crash.kind);
    if (!inquiry->crashed)
        return NULL;
    struct finding *finding =
        add_finding(inquiry, "crash", PROBLEM, true, "%s", crash_description(vm, &crash));
    if (crash.thread) {
        LIST_ADD(&vm->arena, &finding->threads, crash.thread);
        struct thread from_fault = *crash.thread;
        from_fault.frames.items += crash.first_frame;
        from_fault.frames.count -= crash.first_frame;
        add_evidence(inquiry, finding, "\"%s\" was in %s", crash.thread->name,
                     thread_place(vm, &from_fault));
    }
    if (crash.message)
        add_evidence(inquiry, finding, "%s", crash.message);
    add_next(inquiry, finding, "crash", "");
    return NULL;
}
