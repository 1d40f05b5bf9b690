#include "render.h"

/* A thread that was asked for is shown even if it is no Java thread. */
static bool is_shown(const struct invocation *call, const struct jvmscope_threads *threads,
                     size_t index)
{
    return threads->exact || !option_given(call, "java-only") ||
           jvmscope_thread_is_java(threads->items[index]);
}

static const void *read_stacks(struct invocation *call, jvmscope_error *error)
{
    struct jvmscope_thread_options options = {.size = sizeof options,
                                              .pattern = option_text(call, "thread"),
                                              .unmounted = option_given(call, "all")};
    const struct jvmscope_threads *threads = jvmscope_read_threads(call->session, &options, error);
    if (!threads)
        return NULL;
    call->self_contained = threads->exact;
    for (size_t i = 0; i < threads->count; i++)
        if (!read_thread_contents(threads->items[i], option_given(call, "locals"), error))
            return NULL;
    return threads;
}

static void write_text(struct invocation *call, const void *report)
{
    const struct jvmscope_threads *threads = report;
    for (size_t i = 0, shown = 0; i < threads->count; i++) {
        if (!is_shown(call, threads, i))
            continue;
        if (shown++)
            out_newline(&call->out);
        write_thread(call, threads->items[i], option_given(call, "java-only"));
    }
}

static void write_json(struct invocation *call, const void *report)
{
    const struct jvmscope_threads *threads = report;
    stream_vm(call);
    stream_open_array(&call->json, "threads");
    for (size_t i = 0; i < threads->count; i++)
        if (is_shown(call, threads, i))
            stream_thread(call, NULL, threads->items[i], 0, option_given(call, "java-only"));
    stream_close(&call->json);
}

const struct command stack_command = {
    .name = "stack",
    .summary = "What each thread is doing, in Java and native code, with which values",
    .options =
        (const struct option_spec[]){
            {"thread", "T", "only the threads with this name, tid or glob", 0},
            {"locals", NULL, "show each Java frame's parameters and local variables", 0},
            {"java-only", NULL, "leave out native frames and threads; frame numbers stay", 0},
            {"all", NULL, "add virtual threads that are not mounted", 0},
            {0},
        },
    .read = read_stacks,
    .write_text = write_text,
    .write_json = write_json,
};
