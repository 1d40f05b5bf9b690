#include "render/paths.h"

#include <inttypes.h>

static const char *check(const struct invocation *call)
{
    if (option_given(call, "class") == (call->operand_count > 0))
        return "paths needs either EXPR or --class NAME";
    return check_limit(call);
}

static const void *read_paths(struct invocation *call, jvmscope_error *error)
{
    struct progress progress = progress_begin(&call->err, "Reading the heap");
    struct jvmscope_path_options options = {.size = sizeof options,
                                            .progress = progress_show,
                                            .progress_context = &progress,
                                            .class_name = option_text(call, "class"),
                                            .limit = option_number(call, "limit", 0),
                                            .resume = true};
    if (call->operand_count &&
        !(options.object = read_object_operand(call, call->operands[0], error)))
        return NULL;
    const void *report = jvmscope_read_paths(call->session, &options, error);
    progress_end(&progress);
    return report;
}

static void write_text(struct invocation *call, const void *report)
{
    const struct jvmscope_paths *paths = report;
    struct output *out = &call->out;
    uint64_t shown = 0;
    for (size_t i = 0; i < paths->count; i++) {
        uint64_t count = paths->items[i]->object_count;
        shown += count;
        out_format(out, "%s", i ? "\n" : "");
        if (!call->operand_count)
            out_format(out, "%" PRIu64 " of %" PRIu64 "%s:\n", count, paths->object_count,
                       count > 1 ? ", such as" : "");
        write_path(out, paths->items[i]);
    }
    if (shown < paths->object_count)
        out_format(out, "\n%" PRIu64 " more have other paths; raise --limit.\n",
                   paths->object_count - shown);
    if (!paths->count)
        out_format(out, "No strong path leads to %s.\n",
                   call->operand_count ? "it" : "an instance");
    write_skipped(out, paths->skipped_bytes);
}

static void write_json(struct invocation *call, const void *report)
{
    const struct jvmscope_paths *paths = report;
    stream_number(&call->json, "reachable_count", paths->object_count);
    stream_number(&call->json, "skipped_bytes", paths->skipped_bytes);
    stream_open_array(&call->json, "paths");
    for (size_t i = 0; i < paths->count; i++) {
        json_t *object = json_object();
        put_number(object, "count", (int64_t)paths->items[i]->object_count);
        put(object, "steps", path_json(paths->items[i]));
        stream_element(&call->json, object);
    }
    stream_close(&call->json);
}

const struct command paths_command = {
    .name = "paths",
    .operands = "[EXPR]",
    .most_operands = 1,
    .summary = "Why an object, or a class's instances, are still alive",
    .details = "EXPR is as for `print`, and gets the shortest strong path through each object that "
               "refers\nto it. A live JVM is paused while its references are copied.",
    .options =
        (const struct option_spec[]){
            {"class", "NAME", "instead of EXPR: this class's instances, with like paths merged", 0},
            {"limit", "N", "show N paths (default 10)", 0},
            {0},
        },
    .check = check,
    .read = read_paths,
    .reads_heap = true,
    .write_text = write_text,
    .write_json = write_json,
};
