#include "analysis/crash/logged_crash.h"
#include "analysis/crash/machinery.h"
#include "base/runtime_code.h"
#include "base/text.h"
#include "findings/causes/cause.h"

/* The first that applies is given, so one that explains another's signs comes before it. */
static cause *const causes[] = {
    explain_java_memory,         explain_native_memory,    explain_stack_overflow,
    explain_overwritten_library, explain_mapped_file,      explain_cpu_feature,
    explain_compiler_crash,      explain_checked_jni,      explain_uncaught_exception,
    explain_rust_panic,          explain_replaced_handler, explain_heap_corruption,
    explain_freed_memory,
};

/* Of a process that ended itself: those before the program's own native code, if it has any. */
static size_t count_reporting_frames(struct vm *vm, const struct crash *crash)
{
    bool reported = crash->kind == CRASH_ABORT || crash->kind == CRASH_VM_ERROR;
    for (size_t i = 0; reported && i < count_native_frames(crash); i++) {
        struct frame_names names = native_frame_names(vm, crash_frame(crash) + i);
        if (names.module && !is_runtime_code(names.module, names.function) &&
            !is_jdk_library(names.module))
            return i;
    }
    return 0;
}

static void add_place(struct inquiry *inquiry, struct finding *finding, const struct crash *crash)
{
    LIST_ADD(&inquiry->vm->arena, &finding->threads, crash->thread);
    if (!crash_frame(crash))
        return;
    struct thread from_fault = *crash->thread;
    size_t first = crash->first_frame + count_reporting_frames(inquiry->vm, crash);
    from_fault.frames.items += first;
    from_fault.frames.count -= first;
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
    if (crash.message && !equals(finding->id, "jni-misuse"))
        add_evidence(inquiry, finding, "%s", crash.message);
    if (log && log->java_memory_errors)
        add_evidence(inquiry, finding, "the JVM had thrown OutOfMemoryErrors: %s",
                     log->java_memory_errors);
    if (!inquiry->only_area)
        add_next(inquiry, finding, "crash", "");
    return NULL;
}
