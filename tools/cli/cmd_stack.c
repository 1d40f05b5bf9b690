#include "render/groups.h"
#include "render/jstack.h"
#include "render/render.h"

/* Few enough to stay in the CPU's caches, and enough to pay for reading their methods again. */
enum { BATCH_FRAMES = 16384 };

struct report {
    const struct jvmscope_threads *threads;
    const struct jvmscope_groups *groups;      /* instead */
    const struct jvmscope_unmounted *left_out; /* or NULL */
};

static bool is_jstack(const struct invocation *call)
{
    return equals(option_text(call, "format") ?: "", "jstack");
}

static const char *check_options(const struct invocation *call)
{
    bool group = option_given(call, "group"), locals = option_given(call, "locals");
    if (!is_jstack(call) && !equals(option_text(call, "format") ?: "text", "text"))
        return "--format takes text or jstack";
    if (is_jstack(call) && (group || locals || option_given(call, "json")))
        return "--format jstack goes with none of --group, --locals and --json";
    return group && locals ? "the threads of a group have values of their own, so --group does not "
                             "go with --locals; use --thread"
                           : NULL;
}

/* A thread that was asked for is shown even if it is no Java thread. */
static bool is_shown(const struct invocation *call, const struct jvmscope_threads *threads,
                     size_t index)
{
    return threads->exact || !option_given(call, "java-only") ||
           jvmscope_thread_is_java(threads->items[index]);
}

static bool read_contents(struct invocation *call, const struct jvmscope_threads *threads,
                          jvmscope_error *error)
{
    bool locals = option_given(call, "locals");
    for (size_t i = 0; i < threads->count; i++)
        if (!read_thread_contents(threads->items[i], locals, error) ||
            !jvmscope_read_thread_details(threads->items[i], error))
            return false;
    return true;
}

/* `follows` says that a thread comes before these, and then whether one comes before the next. */
static void write_threads(struct invocation *call, const struct jvmscope_threads *threads,
                          size_t start, size_t end, bool *follows)
{
    bool json = option_given(call, "json"), java_only = option_given(call, "java-only");
    bool jstack = is_jstack(call);
    for (size_t i = start; i < end; i++) {
        if (!is_shown(call, threads, i))
            continue;
        if (json) {
            call->json.needs_comma = *follows;
            stream_thread(call, NULL, threads->items[i], 0, java_only);
        } else {
            if (*follows)
                out_newline(&call->out);
            if (jstack)
                write_jstack_thread(call, threads->items[i], call->awaited_locks);
            else
                write_thread(call, threads->items[i], java_only);
        }
        *follows = true;
    }
}

static bool write_deferred(struct invocation *call, const struct jvmscope_threads *threads,
                           jvmscope_error *error)
{
    bool follows = threads->deferred_index > 0;
    for (size_t done = 0; done < threads->deferred_count && !call->out.failure;) {
        const struct jvmscope_threads *batch = jvmscope_read_batch(threads, done, error);
        if (!batch || !read_contents(call, batch, error))
            return false;
        write_threads(call, batch, 0, batch->count, &follows);
        place_cache_clear(&call->places);
        done += batch->count;
    }
    return true;
}

/* Those of a live JVM have to be read now, and would be too large to keep as they are read. */
static bool spool_deferred(struct invocation *call, const struct jvmscope_threads *threads,
                           jvmscope_error *error)
{
    struct json_stream unopened = call->json;
    call->json.depth = 1; /* as elements of an array */
    call->out.spool = call->spool = spool_open();
    bool whole = write_deferred(call, threads, error);
    out_flush(&call->out);
    call->out.spool = NULL;
    call->json = unopened;
    return whole;
}

static const void *read_stacks(struct invocation *call, jvmscope_error *error)
{
    struct report *report = call->storage = checked(calloc(1, sizeof *report));
    struct jvmscope_thread_options options = {.size = sizeof options,
                                              .pattern = option_text(call, "thread"),
                                              .unmounted = option_given(call, "all") ||
                                                           option_given(call, "group"),
                                              .batch_frames = BATCH_FRAMES};
    if (option_given(call, "group"))
        return (report->groups = jvmscope_read_groups(call->session, &options, error)) ? report
                                                                                       : NULL;
    const struct jvmscope_threads *threads = report->threads =
        jvmscope_read_threads(call->session, &options, error);
    if (!threads || !read_contents(call, threads, error))
        return NULL;
    call->self_contained = threads->exact;
    if (is_jstack(call))
        call->awaited_locks = find_awaited_locks(threads);
    else if (!options.unmounted && !options.pattern && !jvmscope_is_log(call->session))
        report->left_out = jvmscope_read_unmounted(call->session, error);
    bool spools = threads->deferred_count && jvmscope_is_live(call->session);
    return !spools || spool_deferred(call, threads, error) ? report : NULL;
}

/* The first line waits for another thread to unpack it, so symbols are indexed meanwhile. */
static void name_frames(const jvmscope_thread *thread)
{
    const jvmscope_frame *frame;
    for (size_t i = 0; (frame = jvmscope_thread_frame(thread, i)); i++)
        jvmscope_frame_title(frame);
}

static void write_stacks(struct invocation *call, const struct jvmscope_threads *threads)
{
    if (threads->count && !option_given(call, "java-only") && !is_jstack(call))
        name_frames(threads->items[0]);
    bool follows = false;
    write_threads(call, threads, 0, threads->deferred_index, &follows);
    jvmscope_error error;
    if (call->spool) {
        spool_replay(call->spool, &call->out);
    } else if (!write_deferred(call, threads, &error)) {
        call->broke_off = error;
        call->partial = true;
    }
    follows |= threads->deferred_count > 0;
    write_threads(call, threads, threads->deferred_index, threads->count, &follows);
}

static void write_text(struct invocation *call, const void *data)
{
    const struct report *report = data;
    if (report->groups) {
        write_groups(call, report->groups, option_given(call, "java-only"));
        return;
    }
    if (is_jstack(call))
        write_jstack_start(call);
    write_stacks(call, report->threads);
    if (is_jstack(call))
        out_newline(&call->out);
    const struct jvmscope_unmounted *left_out = report->left_out;
    if (left_out && left_out->count)
        out_format(&call->out,
                   "\n%s%zu unmounted virtual thread%s left out; --all or --group adds them.\n",
                   left_out->whole ? "" : "At least ", left_out->count,
                   left_out->count == 1 ? " is" : "s are");
    else if (left_out && !left_out->whole)
        out_format(&call->out,
                   "\nUnmounted virtual threads are left out, and cannot be counted.\n");
}

static void write_json(struct invocation *call, const void *data)
{
    const struct report *report = data;
    stream_vm(call);
    if (report->groups) {
        stream_groups(call, report->groups, option_given(call, "java-only"));
        return;
    }
    stream_open_array(&call->json, "threads");
    write_stacks(call, report->threads);
    stream_close(&call->json);
    if (report->left_out) {
        stream_number(&call->json, "unmounted_count", report->left_out->count);
        stream_flag(&call->json, "unmounted_count_is_low", !report->left_out->whole);
    }
}

const struct command stack_command = {
    .name = "stack",
    .summary = "What each thread is doing, in Java and native code, with which values",
    .options =
        (const struct option_spec[]){
            {"thread", "T", "only the threads with this name, tid or glob", 0},
            {"locals", NULL, "show each frame's parameters and local variables", 0},
            {"java-only", NULL, "leave out native frames and threads; frame numbers stay", 0},
            {"all", NULL, "add virtual threads that are not mounted", 0},
            {"group", NULL, "one entry for all threads with the same frames, virtual ones too", 0},
            {"format", "NAME", "text, or jstack for tools that read the JDK's thread dumps", 0},
            {0},
        },
    .check = check_options,
    .read = read_stacks,
    .shows_all_stacks = true,
    .write_text = write_text,
    .write_json = write_json,
};
