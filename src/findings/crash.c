#include "analysis/crash/logged_crash.h"
#include "findings/causes/cause.h"

static cause *const causes[] = {explain_java_memory,     explain_native_memory,
                                explain_stack_overflow,  explain_mapped_file,
                                explain_compiler_crash,  explain_uncaught_exception,
                                explain_replaced_handler};

static void add_place(struct inquiry *inquiry, struct finding *finding, const struct crash *crash)
{
    LIST_ADD(&inquiry->vm->arena, &finding->threads, crash->thread);
    if (!crash_frame(crash))
        return;
    struct thread from_fault = *crash->thread;
    from_fault.frames.items += crash->first_frame;
    from_fault.frames.count -= crash->first_frame;
    const char *place = thread_place(inquiry->vm, &from_fault),
               *inner = native_place(inquiry->vm, &from_fault);
    bool has_both = inner && innermost_java_frame(&from_fault.frames);
    add_evidence(inquiry, finding, "\"%s\" was in %s%s%s", crash->thread->name,
                 has_both ? inner : "", has_both ? ", under " : "", place);
}

const char *detect_crash(struct inquiry *inquiry)
{
    struct vm *vm = inquiry->vm;
    const struct error_log *log = inquiry->log;
    const thread_list *threads = inquiry->graph->threads;
    struct crash crash = log ? logged_crash(log, threads) : find_crash(vm, threads, NULL);
    inquiry->crashed = is_crash(crash.kind);
    if (!inquiry->crashed && log && log->failure)
        add_finding(inquiry, "crash", NOTE, true, "No crash: %s", crash_description(vm, &crash));
    if (!inquiry->crashed)
        return log && !log->failure ? "the top of the error log is missing" : NULL;
    struct finding *finding = NULL;
    for (size_t i = 0; !finding && i < COUNT_OF(causes); i++)
        finding = causes[i](inquiry, &crash);
    if (!finding)
        finding = add_finding(inquiry, "crash", PROBLEM, true, "%s", crash_description(vm, &crash));
    if (crash.thread)
        add_place(inquiry, finding, &crash);
    if (crash.message)
        add_evidence(inquiry, finding, "%s", crash.message);
    if (log && log->java_memory_errors)
        add_evidence(inquiry, finding, "the JVM had thrown OutOfMemoryErrors: %s",
                     log->java_memory_errors);
    if (!inquiry->only_area)
        add_next(inquiry, finding, "crash", "");
    return NULL;
}
