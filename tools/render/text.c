/* Threads and frames as text. This runs for every frame, so it avoids printf. */
#include "render/render.h"

#include <string.h>

enum { KIND_COLUMN = 7, TITLE_COLUMN = 21, PLACE_COLUMN = 76, CONTENT_COLUMN = 9 };
enum { NOTABLE_CPU_SECONDS = 1 };

bool read_frame_contents(const jvmscope_frame *frame, bool locals, jvmscope_error *error)
{
    return jvmscope_read_frame_locks(frame, error) &&
           (!locals ||
            (jvmscope_read_locals(frame, error) && jvmscope_read_native_frame(frame, error)));
}

const jvmscope_frame *read_chosen_frame(struct invocation *call, jvmscope_error *error)
{
    const char *thread = option_text(call, "thread");
    size_t index = option_number(call, "frame", 0);
    const jvmscope_frame *frame = jvmscope_read_frame(call->session, thread, index, error);
    if (!frame || jvmscope_frame_kind(frame) != JVMSCOPE_FRAME_NATIVE || !call->target ||
        !jvmscope_is_live(call->session) || !jvmscope_read_native_frame(frame, error))
        return frame;
    jvmscope_resume(call->session);
    jvmscope_frame_functions(frame);
    return jvmscope_pause_between_collections(call->session, error)
               ? jvmscope_read_frame(call->session, thread, index, error)
               : NULL;
}

bool read_thread_contents(const jvmscope_thread *thread, bool locals, jvmscope_error *error)
{
    const jvmscope_frame *frame;
    for (size_t i = 0; (frame = jvmscope_thread_frame(thread, i)); i++)
        if (!read_frame_contents(frame, locals, error))
            return false;
    return true;
}

static void write_line(struct output *out, const char *file, int line)
{
    const char *slash = strrchr(file, '/');
    out_pad(out, PLACE_COLUMN);
    out_style(out, STYLE_PLACE);
    out_text(out, slash ? slash + 1 : file);
    if (line > 0) {
        out_bytes(out, ":", 1);
        out_number(out, (uint64_t)line);
    }
    out_style(out, STYLE_NONE);
}

static void write_place(struct output *out, const jvmscope_frame *frame)
{
    const char *file = jvmscope_frame_file(frame), *module = jvmscope_frame_module(frame);
    if (file && jvmscope_frame_kind(frame) != JVMSCOPE_FRAME_NATIVE_METHOD)
        write_line(out, file, jvmscope_frame_line(frame));
    const struct jvmscope_mapped_line *mapped = jvmscope_frame_mapped_line(frame);
    if (mapped) {
        out_plain(out, " (");
        out_styled(out, STYLE_PLACE, mapped->text);
        out_plain(out, ")");
    }
    if (module) {
        out_pad(out, PLACE_COLUMN);
        out_style(out, STYLE_FAINT);
        out_text(out, module);
        if (!jvmscope_frame_function(frame)) {
            out_bytes(out, "+", 1);
            out_address(out, jvmscope_frame_module_offset(frame));
        }
        out_style(out, STYLE_NONE);
    }
}

static void write_marks(struct output *out, unsigned flags)
{
    static const struct {
        unsigned flag;
        enum style style;
        const char *text;
    } marks[] = {
        {JVMSCOPE_FRAME_HIDDEN, STYLE_FAINT, " (hidden)"},
        {JVMSCOPE_FRAME_OSR, STYLE_FAINT, " (OSR)"},
        {JVMSCOPE_FRAME_DEOPTIMIZED, STYLE_FAINT, " (deoptimized)"},
        {JVMSCOPE_FRAME_APPROXIMATE, STYLE_CAUTION, " (approximate)"},
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (flags & marks[i].flag)
            out_styled(out, marks[i].style, marks[i].text);
}

static void write_locals(struct invocation *call, const struct jvmscope_values *locals)
{
    for (size_t i = 0; locals && i < locals->count; i++) {
        out_pad(&call->out, CONTENT_COLUMN);
        out_text(&call->out, jvmscope_value_name(locals->items[i]));
        out_plain(&call->out, " = ");
        write_value(call, locals->items[i], CONTENT_COLUMN);
    }
}

static void write_inlined(struct invocation *call, const struct jvmscope_function *function)
{
    struct output *out = &call->out;
    out_pad(out, KIND_COLUMN);
    out_styled(out, STYLE_FAINT, "inlined C");
    out_pad(out, TITLE_COLUMN);
    out_text(out, function->name);
    if (function->file)
        write_line(out, function->file, function->line);
    out_newline(out);
    write_locals(call, function->locals);
}

static void write_contents(struct invocation *call, const jvmscope_frame *frame)
{
    struct output *out = &call->out;
    const struct jvmscope_frame_locks *locks = jvmscope_frame_locks(frame);
    for (size_t i = 0; locks && i < locks->count; i++) {
        out_pad(out, CONTENT_COLUMN);
        out_plain(out, "- ");
        out_styled(out, STYLE_CAUTION, locks->items[i]->state);
        out_plain(out, ": ");
        write_value(call, locks->items[i]->object, CONTENT_COLUMN);
    }
    /* Of an approximate frame, that goes without saying. */
    if (locks && locks->unknown && !(jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_APPROXIMATE)) {
        out_pad(out, CONTENT_COLUMN);
        out_styled(out, STYLE_CAUTION, "- its monitors are not recorded");
        out_newline(out);
    }
    write_locals(call, jvmscope_frame_locals(frame));
}

/* The rest of a frame's line, after its number. */
static void write_description(struct invocation *call, const jvmscope_frame *frame)
{
    struct output *out = &call->out;
    unsigned flags = jvmscope_frame_flags(frame);
    out_style(out, STYLE_FAINT);
    enum jvmscope_frame_kind kind = jvmscope_frame_kind(frame);
    out_plain(out, jvmscope_frame_kind_name(kind));
    const char *tier = jvmscope_frame_tier(frame);
    if (tier && kind != JVMSCOPE_FRAME_NATIVE_METHOD) {
        out_bytes(out, " ", 1);
        out_text(out, tier);
    }
    out_style(out, STYLE_NONE);
    out_pad(out, TITLE_COLUMN);

    out_style(out, flags & JVMSCOPE_FRAME_JAVA ? STYLE_JAVA : STYLE_NONE);
    out_plain(out, jvmscope_frame_title(frame));
    out_style(out, STYLE_NONE);
    write_place(out, frame);
    write_marks(out, flags);
    out_newline(out);
}

void write_frame(struct invocation *call, const jvmscope_frame *frame)
{
    const struct jvmscope_functions *functions = jvmscope_frame_functions(frame);
    for (size_t i = 0; i + 1 < functions->count; i++)
        write_inlined(call, functions->items[i]);
    out_bytes(&call->out, "  #", 3);
    out_number(&call->out, jvmscope_frame_index(frame));
    out_pad(&call->out, KIND_COLUMN);
    write_cached(call, frame, write_description);
    write_contents(call, frame);
    if (functions->count)
        write_locals(call, functions->items[functions->count - 1]->locals);
    if (functions->no_locals_because) {
        out_pad(&call->out, CONTENT_COLUMN);
        out_style(&call->out, STYLE_FAINT);
        out_format(&call->out, "(%s)", functions->no_locals_because);
        out_style(&call->out, STYLE_NONE);
        out_newline(&call->out);
    }
}

void write_thread_heading(struct output *out, const jvmscope_thread *thread)
{
    out_style(out, STYLE_HEADING);
    out_plain(out, "\"");
    out_text(out, jvmscope_thread_name(thread));
    out_plain(out, "\"");
    out_style(out, STYLE_NONE);
    if (jvmscope_thread_tid(thread))
        out_format(out, " tid %d", jvmscope_thread_tid(thread));
    if (jvmscope_thread_inner_tid(thread))
        out_format(out, " (%d inside)", jvmscope_thread_inner_tid(thread));
    if (jvmscope_thread_carrier(thread))
        out_format(out, " virtual, on carrier tid %d", jvmscope_thread_carrier(thread));
    else if (jvmscope_thread_is_virtual(thread))
        out_plain(out, " virtual, unmounted");
    if (jvmscope_thread_state(thread)) {
        out_plain(out, " ");
        out_text(out, jvmscope_thread_state(thread));
    }
    const struct jvmscope_thread_details *details = jvmscope_thread_details(thread);
    if (details && details->daemon && !jvmscope_thread_is_virtual(thread))
        out_plain(out, ", daemon");
    double cpu_seconds = details ? jvmscope_thread_cpu_seconds(thread) : 0;
    if (cpu_seconds >= NOTABLE_CPU_SECONDS)
        out_format(out, ", %.0f s of CPU", cpu_seconds);
    if (jvmscope_thread_woke(thread))
        out_plain(out, ", woke during the pause");
    out_newline(out);
    if (details && details->pending_exception) {
        out_plain(out, "  pending exception: ");
        out_styled(out, STYLE_CAUTION, details->pending_exception);
        out_newline(out);
    }
}

void write_wait(struct output *out, const char *verb, const jvmscope_wait *wait)
{
    if (!wait)
        return;
    out_plain(out, "  ");
    out_plain(out, verb);
    out_plain(out, " for ");
    out_styled(out, jvmscope_wait_holder(wait) ? STYLE_CAUTION : STYLE_NONE,
               jvmscope_wait_text(wait));
    out_newline(out);
}

void write_gap_after(struct output *out, const jvmscope_frame *frame)
{
    if (jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_GAP_FOLLOWS) {
        out_styled(out, STYLE_PROBLEM, "  ...  frames are missing here");
        out_newline(out);
    }
}

void write_frame_and_gap(struct invocation *call, const jvmscope_frame *frame, bool java_only)
{
    if (!java_only || (jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_JAVA))
        write_frame(call, frame);
    write_gap_after(&call->out, frame);
}

void write_thread_ending(struct invocation *call, const jvmscope_thread *thread)
{
    struct output *out = &call->out;
    const char *reason = jvmscope_thread_stopped_because(thread);
    if (reason) {
        call->partial = true;
        out_styled(out, STYLE_PROBLEM, "  incomplete: ");
        out_text(out, reason);
        out_newline(out);
    }
}

void write_thread(struct invocation *call, const jvmscope_thread *thread, bool java_only)
{
    write_thread_heading(&call->out, thread);
    const struct jvmscope_thread_details *details = jvmscope_thread_details(thread);
    write_wait(&call->out, "waits", details ? details->wait : NULL);
    const jvmscope_frame *frame;
    for (size_t i = 0; (frame = jvmscope_thread_frame(thread, i)); i++)
        write_frame_and_gap(call, frame, java_only);
    write_thread_ending(call, thread);
}
