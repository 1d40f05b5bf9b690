#include "analysis/crash/logged_crash.h"

#include "base/text.h"

#include <signal.h>

/* The VM's guard pages, and the frame of a function that runs into them, fit in this. */
enum { STACK_END_REACH = 128 << 10 };

static bool is_hidden(const char *class, const char *method)
{
    return (equals(class, "java.lang.Thread") && equals(method, "runWith")) ||
           strstr(class, "$$Lambda") || starts_with(class, "java.lang.invoke.LambdaForm$") ||
           (starts_with(class, "java.lang.invoke.") && ends_with(class, "$Holder"));
}

static const struct java_method *make_method(struct arena *arena, const struct logged_frame *logged)
{
    struct java_class *class = ARENA_NEW(arena, struct java_class);
    struct java_method *method = ARENA_NEW(arena, struct java_method);
    *class = (struct java_class){.address = (uintptr_t) class, .name = logged->class};
    *method = (struct java_method){.address = (uintptr_t)method,
                                   .holder = class,
                                   .name = logged->method,
                                   .descriptor = logged->descriptor,
                                   .hidden = is_hidden(logged->class, logged->method)};
    return method;
}

static void add_frame(struct vm *vm, const struct error_log *log, frame_list *frames,
                      const struct logged_frame *logged)
{
    struct frame frame = {.kind = logged->kind,
                          .bci = logged->bci,
                          .pc = logged->pc,
                          .tier = logged->tier,
                          .osr = logged->osr,
                          .method = logged->class ? make_method(&vm->arena, logged) : NULL,
                          .stub_name = logged->kind == FRAME_STUB ? logged->place.function : NULL,
                          .is_logged = logged->kind == FRAME_NATIVE,
                          .logged = &logged->place};
    /* The log calls a native method's frame interpreted. Only such a one can call C directly. */
    const struct frame *callee = frames->count ? &frames->items[frames->count - 1] : NULL;
    if (frame.kind == FRAME_INTERPRETED && !frame.bci && log->in_native &&
        !innermost_java_frame(frames) && callee && callee->is_logged) {
        frame.kind = FRAME_NATIVE_METHOD;
        frame.bci = NO_BCI;
    }
    LIST_ADD(&vm->arena, frames, frame);
}

static size_t count_java(const logged_frame_list *frames)
{
    size_t count = 0;
    LIST_EACH (frame, frames)
        count += frame->class != NULL;
    return count;
}

static bool is_called_from_java(const struct frame *frame)
{
    return frame->is_logged && starts_with(frame->logged->function ?: "", "Java_");
}

/* The VM's walk of the native frames often skips some, or ends early. Its Java frames go on. */
static frame_list join_frames(struct vm *vm, const struct error_log *log)
{
    frame_list frames = {0};
    const logged_frame_list *native =
        log->native_frames.count ? &log->native_frames : &log->problematic;
    bool needs_java = count_java(&log->java_frames) > count_java(native), met = false;
    LIST_EACH (logged, native) {
        if (needs_java && logged->kind != FRAME_NATIVE && (logged->class || frames.count)) {
            met = !logged->class || equals(logged->method, log->java_frames.items->method ?: "");
            break;
        }
        add_frame(vm, log, &frames, logged);
    }
    if (!needs_java)
        return frames;
    struct frame *last = frames.count ? &frames.items[frames.count - 1] : NULL;
    if (last)
        last->gap_follows = !met && !is_called_from_java(last);
    LIST_EACH (logged, &log->java_frames)
        add_frame(vm, log, &frames, logged);
    return frames;
}

static const char *why_incomplete(const struct error_log *log, const frame_list *frames)
{
    if (!log->native_frames.count)
        return frames->count ? "the error log has only some of its frames"
                             : "the error log has none of its frames";
    LIST_EACH (frame, frames)
        if (frame->gap_follows)
            return "the JVM could not follow its native frames down to the Java ones";
    return log->frames_cut ? "the error log's list of its frames ends early" : NULL;
}

thread_list logged_threads(struct vm *vm, const struct error_log *log)
{
    thread_list threads = {0};
    struct thread thread = {.name = log->thread_name ?: log->thread_kind ?: "(not logged)",
                            .tid = log->tid,
                            .frames = join_frames(vm, log)};
    if (!thread.frames.count && !log->thread_kind)
        return threads;
    thread.java =
        equals(log->thread_kind ?: "", "JavaThread") || innermost_java_frame(&thread.frames);
    thread.stopped_because = why_incomplete(log, &thread.frames);
    if (thread.frames.count && (log->native_frames.count || log->problematic.count)) {
        struct frame *first = thread.frames.items;
        first->interrupted = log->failure == LOGGED_SIGNAL;
        first->pc = first->pc ?: log->pc;
        first->sp = first->interrupted ? log->sp : 0;
    }
    LIST_ADD(&vm->arena, &threads, thread);
    return threads;
}

static bool overflowed_stack(const struct error_log *log)
{
    const struct os_signal *signal = &log->signal;
    addr_t end = log->stack.start;
    return equals(log->signal_name ?: "", "EXCEPTION_STACK_OVERFLOW") ||
           (signal->number == SIGSEGV && signal->has_address && end && log->sp &&
            log->sp - end + STACK_END_REACH < 2 * STACK_END_REACH &&
            signal->address - end + STACK_END_REACH < 2 * STACK_END_REACH);
}

static enum crash_kind kind_of(const struct error_log *log)
{
    if (log->failure != LOGGED_SIGNAL)
        return log->failure ? CRASH_VM_ERROR : CRASH_NONE;
    if (log->signal.code > 0)
        return overflowed_stack(log) ? CRASH_STACK_OVERFLOW : CRASH_FAULT;
    bool is_own = log->signal.code == SI_TKILL || (log->pid && log->signal.sender == log->pid);
    return is_own ? CRASH_ABORT : CRASH_KILLED;
}

struct crash logged_crash(const struct error_log *log, const thread_list *threads)
{
    struct crash crash = {.kind = kind_of(log),
                          .signal = log->signal,
                          .message = log->message,
                          .source = log->source,
                          .at_fault = log->native_frames.count || log->problematic.count};
    crash.thread = is_crash(crash.kind) && threads->count ? threads->items : NULL;
    return crash;
}
