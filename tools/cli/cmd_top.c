#include "base/runtime_code.h"
#include "page/sections.h"
#include "render/profile.h"
#include "render/render.h"

enum { MOST_SECONDS = 24 * 3600, USUAL_SECONDS = 3 };
enum { SHOWN_THREADS = 15, DETAILED_THREADS = 4, SHOWN_STACKS = 3, SHOWN_FRAMES = 8 };
enum { FRAME_COLUMN = 8, FILE_COLUMN = 76 };

static const char *check_options(const struct invocation *call)
{
    unsigned seconds = option_number(call, "seconds", USUAL_SECONDS);
    if (!seconds || seconds > MOST_SECONDS)
        return "--seconds takes a number from 1 to 86400";
    if (!option_number(call, "rate", 1))
        return "--rate takes a number from 1 to 1000";
    const char *folded = option_text(call, "folded");
    return folded && equals(folded, "-")
               ? "--folded takes a file, and cannot write to standard output"
               : check_page_file(call);
}

static const void *take(struct invocation *call, jvmscope_error *error)
{
    struct jvmscope_profile_options options = {
        .size = sizeof options,
        .milliseconds = option_number(call, "seconds", USUAL_SECONDS) * 1000,
        .rate = option_number(call, "rate", 0),
        .folded = option_text(call, "folded"),
        .overwrite = option_given(call, "force")};
    return jvmscope_take_profile(call->session, &options, error);
}

static void write_hot_frame(struct output *out, const struct jvmscope_hot_frame *frame)
{
    out_pad(out, FRAME_COLUMN);
    out_styled(out, frame->class_name ? STYLE_JAVA : STYLE_NONE, frame->title);
    if (frame->file && frame->name) {
        out_pad(out, FILE_COLUMN);
        out_styled(out, STYLE_FAINT, frame->file);
    }
    out_newline(out);
}

static void write_rest(struct output *out, size_t count, bool incomplete)
{
    if (!count && !incomplete)
        return;
    out_pad(out, FRAME_COLUMN);
    if (count)
        out_format(out, "... %zu more ", count);
    out_styled(out, STYLE_CAUTION, incomplete ? "(incomplete)" : "");
    out_newline(out);
}

/* The first frames, and then the program's own innermost method if those did not reach it. */
static void write_stack(struct output *out, const struct jvmscope_hot_thread *thread,
                        const struct jvmscope_hot_stack *stack)
{
    out_format(out, "  %3.0f%%", percent((double)stack->samples, (double)thread->samples));
    size_t count = telling_depth(thread, stack), shown = 0, own = 0;
    while (shown < min_u64(count, SHOWN_FRAMES))
        write_hot_frame(out, stack->frames[shown++]);
    while (own < count &&
           (!stack->frames[own]->class_name || is_jdk_class(stack->frames[own]->class_name)))
        own++;
    if (own >= shown && own < count) {
        write_rest(out, own - shown, false);
        write_hot_frame(out, stack->frames[own]);
        shown = own + 1;
    }
    write_rest(out, count - shown, stack->incomplete);
}

static void write_hot_stacks(struct invocation *call, const struct jvmscope_hot_thread *thread)
{
    struct output *out = &call->out;
    out_plain(out, "\"");
    out_styled(out, STYLE_HEADING, thread->name);
    out_format(out, "\", %zu samples", thread->samples);
    if (thread->unstopped_samples)
        out_format(out, "; %zu of them, in I/O or a short native call, have Java frames only",
                   thread->unstopped_samples);
    out_newline(out);
    for (size_t i = 0; i < thread->count && i < SHOWN_STACKS; i++)
        write_stack(out, thread, thread->stacks[i]);
    if (thread->java && call->target) {
        out_styled(out, STYLE_FAINT, "  next: ");
        out_format(out, "jvmscope stack %s --thread %d --locals\n", call->target, thread->tid);
    }
}

static void write_text(struct invocation *call, const void *report)
{
    const struct jvmscope_profile *profile = report;
    struct output *out = &call->out;
    write_cpu_use(out, profile);
    for (size_t i = 0; i < profile->count && i < SHOWN_THREADS; i++) {
        const struct jvmscope_hot_thread *thread = profile->threads[i];
        double share = percent(thread->cpu_seconds, profile->seconds);
        if (share < SHOWN_PERCENT)
            break;
        out_format(out, "%s%5.1f%%  %7d  ", i ? "" : "\n   CPU      TID  THREAD\n", share,
                   thread->tid);
        out_text(out, thread->name);
        out_newline(out);
    }
    for (size_t i = 0; i < profile->count && i < DETAILED_THREADS; i++) {
        if (!profile->threads[i]->samples ||
            percent(profile->threads[i]->cpu_seconds, profile->seconds) < DETAILED_PERCENT)
            continue;
        out_newline(out);
        write_hot_stacks(call, profile->threads[i]);
    }
}

static json_t *stack_json(const struct jvmscope_hot_stack *stack)
{
    json_t *object = json_object(), *frames = json_array();
    for (size_t i = 0; i < stack->count; i++) {
        const struct jvmscope_hot_frame *hot = stack->frames[i];
        json_t *frame = json_object();
        put_text(frame, "kind", hot->kind);
        put_text(frame, "class", hot->class_name);
        put_text(frame, hot->class_name ? "method" : "function", hot->name);
        put_text(frame, hot->class_name ? "file" : "module", hot->file);
        json_array_append_new(frames, frame);
    }
    put_number(object, "samples", (int64_t)stack->samples);
    put_bool(object, "complete", !stack->incomplete);
    put(object, "frames", frames);
    return object;
}

static void write_json(struct invocation *call, const void *report)
{
    const struct jvmscope_profile *profile = report;
    struct json_stream *json = &call->json;
    stream_vm(call);
    json_t *whole = json_object();
    put_decimal(whole, "seconds", profile->seconds);
    put_decimal(whole, "cpu_percent", percent(profile->cpu_seconds, profile->seconds));
    put_decimal(whole, "unseen_cpu_percent",
                percent(profile->unseen_cpu_seconds, profile->seconds));
    put_decimal(whole, "gc_percent", percent(profile->collector_cpu_seconds, profile->cpu_seconds));
    put_decimal(whole, "gc_pause_percent", percent(profile->paused_seconds, profile->seconds));
    stream_members(json, whole);
    stream_open_array(json, "threads");
    for (size_t i = 0; i < profile->count; i++) {
        const struct jvmscope_hot_thread *thread = profile->threads[i];
        json_t *members = json_object();
        put_text(members, "name", thread->name);
        put_number(members, "tid", thread->tid);
        put_bool(members, "java", thread->java);
        put_decimal(members, "cpu_percent", percent(thread->cpu_seconds, profile->seconds));
        put_number(members, "samples", (int64_t)thread->samples);
        put_number(members, "unstopped_samples", (int64_t)thread->unstopped_samples);
        stream_open_object(json, NULL);
        stream_members(json, members);
        stream_open_array(json, "hot");
        for (size_t n = 0; n < thread->count; n++)
            stream_element(json, stack_json(thread->stacks[n]));
        stream_close(json);
        stream_close(json);
    }
    stream_close(json);
}

const struct command top_command = {
    .name = "top",
    .summary = "Which threads of a live JVM use the CPU, and in which Java and C code",
    .details = "Only a thread that is running is stopped, one at a time, for some microseconds.",
    .options =
        (const struct option_spec[]){
            {"seconds", "N", "for how long to sample (default 3)", 0},
            {"rate", "N", "samples of each running thread a second (default 100)", 0},
            {"folded", "FILE", "also write every stack to FILE, for a flame graph", 0},
            {"html", "FILE", "also write a page with the flame graph", 0},
            {"force", NULL, "replace a file that exists", 0},
            {0},
        },
    .check = check_options,
    .read = take,
    .pauses_itself = true,
    .write_text = write_text,
    .write_json = write_json,
    .write_page = write_profile_page,
};
