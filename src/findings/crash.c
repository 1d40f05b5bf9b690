#include "analysis/crash/logged_crash.h"
#include "analysis/crash/machinery.h"
#include "base/runtime_code.h"
#include "base/text.h"
#include "findings/causes/cause.h"

/* The first that applies is given, so one that explains another's signs comes before it. */
static cause *const causes[] = {
    explain_java_memory,         explain_native_memory,     explain_stack_overflow,
    explain_overwritten_library, explain_mapped_file,       explain_cpu_feature,
    explain_compiler_crash,      explain_checked_jni,       explain_uncaught_exception,
    explain_rust_panic,          explain_replaced_handler,  explain_heap_corruption,
    explain_freed_memory,        explain_pending_exception, explain_jni_misuse,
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
    /* Where the VM gave up for lack of memory, its own code says nothing. */
    bool has_both = inner && innermost_java_frame(&from_fault.frames) && !inquiry->lacking_memory;
    add_evidence(inquiry, finding, "\"%s\" was in %s%s%s", crash->thread->name,
                 has_both ? inner : "", has_both ? ", under " : "", place);
}

/* The program's own native method that the fault is in, or NULL. */
static const struct frame *faulting_native_method(const struct crash *crash)
{
    const struct frame *frame = crash_frame(crash) && crash->kind == CRASH_FAULT
                                    ? innermost_java_frame(&crash->thread->frames)
                                    : NULL;
    return frame && frame->method->access & ACCESS_NATIVE &&
                   !is_jdk_class(frame->method->holder->name)
               ? frame
               : NULL;
}

/* A binding's wrappers pass on what they are given, so the first caller beyond them is named. */
static void add_outside_caller(struct inquiry *inquiry, struct finding *finding,
                               const struct thread *thread, const struct frame *native)
{
    const struct frame *caller = caller_of_library(thread, native);
    if (caller)
        add_evidence(inquiry, finding, "the call into that library came from %s",
                     frame_place(inquiry->vm, caller));
}

/* The innermost line of the program's native code, where debug information gives it. */
static void add_own_line(struct inquiry *inquiry, struct finding *finding,
                         const struct crash *crash)
{
    struct vm *vm = inquiry->vm;
    for (size_t i = 0; !inquiry->log && i < count_native_frames(crash); i++) {
        const struct frame *frame = crash_frame(crash) + i;
        struct frame_names names = native_frame_names(vm, frame);
        if (!names.module || is_runtime_code(names.module, names.function) ||
            is_jdk_library(names.module))
            continue;
        struct inlined_function place = {.name = names.function};
        if (!place.name || !native_line_at(vm->native, frame_lookup_pc(frame), &place.source))
            return;
        inlined_function_list inlined = native_inlined_at(vm->native, frame_lookup_pc(frame));
        for (size_t j = inlined.count; j-- > 0;)
            if (inlined.items[j].source.file && !is_runtime_code(NULL, inlined.items[j].name))
                place = inlined.items[j];
        add_evidence(inquiry, finding, "the program's last native code was %s (%s:%d)", place.name,
                     file_name_of(place.source.file), place.source.line);
        return;
    }
}

static bool has_said(const struct finding *finding, const char *message)
{
    const char *colon = strstr(message, ": ");
    return equals(finding->id, "jni-misuse") &&
           strstr(finding->summary, colon ? colon + 2 : message);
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
    bool names_signal = crash.kind == CRASH_FAULT && crash.signal.number;
    if (!finding)
        finding = add_finding(inquiry, "crash", PROBLEM, true, "The JVM crashed%s%s: %s",
                              names_signal ? " with " : "",
                              names_signal ? signal_name(&vm->arena, crash.signal.number) : "",
                              crash_description(vm, &crash));
    if (crash.thread)
        add_place(inquiry, finding, &crash);
    if (crash_frame(&crash))
        add_own_line(inquiry, finding, &crash);
    const struct frame *native = faulting_native_method(&crash);
    if (native)
        add_outside_caller(inquiry, finding, crash.thread, native);
    if (crash.message && !has_said(finding, crash.message))
        add_evidence(inquiry, finding, "%s", unless_withheld(vm, crash.message));
    if (log && log->java_memory_errors)
        add_evidence(inquiry, finding, "the JVM had thrown OutOfMemoryErrors: %s",
                     log->java_memory_errors);
    if (!inquiry->only_area)
        add_next(inquiry, finding, "crash", native && !log ? "--locals" : "");
    return NULL;
}
