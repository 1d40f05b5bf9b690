#include "render/crash_screen.h"
#include "base/runtime_code.h"
#include "render/code.h"
#include "render/events.h"
#include "render/findings.h"
#include "render/render.h"
#include "render/words.h"

#include <stdlib.h>

/* What fits one screen. */
enum { CODE_CONTEXT = 2, LEADING_FRAMES = 12, FRAMES_FROM_JAVA = 8, LABEL_COLUMN = 13 };
enum { FRAMES_FROM_PROGRAM = 3, FRAMES_WITHOUT_CORE = 64, FEWEST_FOLDED = 2, LAST_EVENTS = 3 };

struct report {
    const struct jvmscope_crash *crash;
    const struct jvmscope_findings *causes; /* or NULL */
    const struct jvmscope_events *events;   /* or NULL */
    /* Both are NULL unless an instruction faulted. */
    const jvmscope_code *code;
    const struct jvmscope_frame_layout *layout;
};

const void *read_crash_screen(struct invocation *call, const struct jvmscope_crash *crash,
                              jvmscope_error *error)
{
    struct crash_parts parts = {
        .causes = true, .locals = option_given(call, "locals"), .machine = true};
    return read_crash_parts(call, crash, parts, error);
}

const void *read_crash_parts(struct invocation *call, const struct jvmscope_crash *crash,
                             struct crash_parts parts, jvmscope_error *error)
{
    struct report report = {.crash = crash};
    if (!crash || (crash->thread && !read_thread_contents(crash->thread, parts.locals, error)))
        return NULL;
    if (parts.machine && crash->frame &&
        (crash->kind == JVMSCOPE_CRASH_FAULT || crash->kind == JVMSCOPE_CRASH_STACK_OVERFLOW)) {
        report.code = jvmscope_read_frame_code(crash->frame, CODE_CONTEXT, NULL, error);
        report.layout = jvmscope_read_frame_layout(crash->frame, error);
        if (!report.code || !report.layout)
            return NULL;
    }
    if (crash->crashed && parts.causes) {
        struct jvmscope_finding_options options = finding_options(call, "crash");
        const struct jvmscope_findings *found =
            jvmscope_read_findings(call->session, &options, error);
        if (!found)
            return NULL;
        report.causes = found->count && !equals(found->items[0]->id, "crash") ? found : NULL;
    }
    if (crash->crashed) {
        report.events = parts.machine ? jvmscope_read_events(call->session, error) : NULL;
        /* A JVM that is dying can wait while debug information is loaded, and nothing is stale. */
        const jvmscope_frame *frame;
        for (size_t i = 0;
             crash->thread && parts.locals && (frame = jvmscope_thread_frame(crash->thread, i));
             i++)
            jvmscope_frame_functions(frame);
    }
    call->self_contained = crash->frame;
    call->partial |= crash->crashed && !crash->frame;
    struct report *kept = checked(malloc(sizeof *kept));
    *kept = report;
    return call->storage = kept;
}

static size_t first_frame(const struct jvmscope_crash *crash)
{
    return crash->frame ? jvmscope_frame_index(crash->frame) : 0;
}

/* NULL too when the fault is that there is no code at the pc. */
static const struct jvmscope_listing *faulting_code(const struct report *report)
{
    const struct jvmscope_listing *code =
        report->code ? jvmscope_code_listing(report->code, 0) : NULL;
    return code && code->count ? code : NULL;
}

static void write_fact(struct output *out, const char *label, const char *text)
{
    if (!text)
        return;
    out_styled(out, STYLE_FAINT, label);
    out_pad(out, LABEL_COLUMN);
    out_text(out, text);
    out_newline(out);
}

static void write_summary(struct output *out, const struct jvmscope_crash *crash)
{
    out_style(out, crash->crashed ? STYLE_PROBLEM : STYLE_HEADING);
    out_text(out, !crash->crashed ? "No crash" : crash->signal_name ?: "Crash");
    if (crash->has_fault_address) {
        out_plain(out, " at ");
        out_address(out, crash->fault_address);
    }
    out_style(out, STYLE_NONE);
    out_plain(out, ": ");
    out_text(out, crash->description);
    out_newline(out);
    write_fact(out, "message", crash->message);
    write_fact(out, "raised at", crash->source);
    write_fact(out, "fingerprint", crash->fingerprint);
}

static void write_omission(struct output *out, int tid, size_t count)
{
    if (!count)
        return;
    out_style(out, STYLE_FAINT);
    out_format(out, "  ...  %zu more frame%s", count, count == 1 ? "" : "s");
    if (tid)
        out_format(out, ", which `jvmscope stack --thread %d` shows", tid);
    out_style(out, STYLE_NONE);
    out_newline(out);
}

static size_t next_java_frame(const jvmscope_thread *thread, size_t index)
{
    const jvmscope_frame *frame;
    while ((frame = jvmscope_thread_frame(thread, index)) &&
           !(jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_JAVA))
        index++;
    return index;
}

static bool is_runtime_frame(const jvmscope_frame *frame)
{
    return frame && jvmscope_frame_kind(frame) == JVMSCOPE_FRAME_NATIVE &&
           is_runtime_code(jvmscope_frame_module(frame), jvmscope_frame_function(frame));
}

static bool is_programs_own(const jvmscope_frame *frame)
{
    const char *module = jvmscope_frame_module(frame);
    if (module)
        return !is_runtime_frame(frame) && !is_jdk_library(module);
    const char *class = jvmscope_frame_class(frame);
    return class && !is_jdk_class(class) && !(jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_HIDDEN);
}

static size_t next_own_frame(const jvmscope_thread *thread, size_t index)
{
    const jvmscope_frame *frame;
    while ((frame = jvmscope_thread_frame(thread, index)) && !is_programs_own(frame))
        index++;
    return index;
}

/* Writes at most `most` of the frames from `start` up to `end`. */
static void write_frames(struct invocation *call, const jvmscope_thread *thread, size_t start,
                         size_t end, size_t most)
{
    /* A command that runs the JVM leaves nothing to look the other frames up in. */
    if (call->command->run)
        most = FRAMES_WITHOUT_CORE;
    size_t index = start;
    for (; index < end && index - start < most; index++)
        write_frame_and_gap(call, jvmscope_thread_frame(thread, index), false);
    write_omission(&call->out, call->command->run ? 0 : jvmscope_thread_tid(thread), end - index);
}

/* Of the way to abort, only both ends tell anything. Gives the frame to go on from. */
static size_t fold_machinery(struct invocation *call, const struct jvmscope_crash *crash)
{
    size_t first = first_frame(crash), end = first;
    while (crash->kind == JVMSCOPE_CRASH_ABORT &&
           is_runtime_frame(jvmscope_thread_frame(crash->thread, end)))
        end++;
    if (end - first < 2 + FEWEST_FOLDED || end == jvmscope_thread_frame_count(crash->thread))
        return first;
    write_frame_and_gap(call, jvmscope_thread_frame(crash->thread, first), false);
    out_style(&call->out, STYLE_FAINT);
    out_format(&call->out, "  ...  %zu frames of the language's runtime", end - first - 2);
    out_style(&call->out, STYLE_NONE);
    out_newline(&call->out);
    return end - 1;
}

/* As write_frames, and then the first of the program's own if those did not reach it. */
static void write_to_own(struct invocation *call, const jvmscope_thread *thread, size_t start,
                         size_t end, size_t most)
{
    size_t own = next_own_frame(thread, start);
    size_t rest = own - start < most || own > end ? end : own;
    write_frames(call, thread, start, rest, most);
    write_frames(call, thread, rest, end, FRAMES_FROM_PROGRAM);
}

static void write_stack(struct invocation *call, const struct jvmscope_crash *crash)
{
    const jvmscope_thread *thread = crash->thread;
    size_t java = next_java_frame(thread, first_frame(crash));
    out_newline(&call->out);
    write_thread_heading(&call->out, thread);
    write_to_own(call, thread, fold_machinery(call, crash), java, LEADING_FRAMES);
    /* An access through a MemorySegment or a method handle takes more frames than fit. */
    write_to_own(call, thread, java, jvmscope_thread_frame_count(thread), FRAMES_FROM_JAVA);
    write_thread_ending(call, thread);
}

/* They come first. The vector registers would double the list, and `frame` has them. */
static size_t integer_registers(const struct jvmscope_frame_layout *layout)
{
    size_t count = 0;
    while (count < layout->register_count && !layout->registers[count]->vector)
        count++;
    return count;
}

void write_crash_screen(struct invocation *call, const void *read)
{
    const struct report *report = read;
    struct output *out = &call->out;
    if (report->causes)
        write_findings(out, report->causes, NULL);
    write_summary(out, report->crash);
    if (report->crash->thread)
        write_stack(call, report->crash);
    const struct jvmscope_listing *code = faulting_code(report);
    if (code) {
        write_section(out, "Faulting instruction");
        out_newline(out);
        write_instructions(out, code);
    }
    if (report->layout && report->layout->register_count)
        write_words(out, "Registers", report->layout->registers, integer_registers(report->layout));
    if (report->crash->kind != JVMSCOPE_CRASH_STACK_OVERFLOW) /* whose frames fill the screen */
        write_events(out, report->events, LAST_EVENTS);
}

void stream_crash_screen(struct invocation *call, const void *read)
{
    const struct report *report = read;
    const struct jvmscope_crash *crash = report->crash;
    json_t *object = json_object();
    put_bool(object, "crashed", crash->crashed);
    put_text(object, "kind", jvmscope_crash_kind_name(crash->kind));
    put_text(object, "description", crash->description);
    put_text(object, crash->crashed ? "signal" : "killed_by", crash->signal_name);
    if (crash->sender)
        put_number(object, "sender", crash->sender);
    if (crash->has_fault_address)
        put(object, "fault_address", json_address(crash->fault_address));
    put_text(object, "message", crash->message);
    put_text(object, "source", crash->source);
    put_text(object, "fingerprint", crash->fingerprint);
    stream_vm(call);
    stream_members(&call->json, object);
    if (report->causes)
        stream_findings(&call->json, report->causes);
    if (crash->thread)
        stream_thread(call, "thread", crash->thread, first_frame(crash), false);
    const struct jvmscope_listing *code = faulting_code(report);
    if (code) {
        stream_open_array(&call->json, "code");
        stream_instructions(&call->json, code);
        stream_close(&call->json);
    }
    if (report->layout)
        stream_registers(&call->json, report->layout);
    if (report->events && report->events->count)
        stream_events(&call->json, report->events);
}
