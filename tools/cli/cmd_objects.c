#include "render/paths.h"
#include "render/render.h"

#include <inttypes.h>

static const void *read_objects(struct invocation *call, jvmscope_error *error)
{
    struct progress progress = progress_begin(&call->err, "Searching");
    struct jvmscope_object_options options = {.size = sizeof options,
                                              .progress = progress_show,
                                              .progress_context = &progress,
                                              .limit = option_number(call, "limit", 0),
                                              .depth = option_number(call, "depth", 0),
                                              .reachable_only = option_given(call, "reachable"),
                                              .view = chosen_view(call)};
    const void *report = jvmscope_read_objects(call->session, call->operands[0], &options, error);
    progress_end(&progress);
    return report;
}

static void write_text(struct invocation *call, const void *report)
{
    const struct jvmscope_objects *objects = report;
    struct output *out = &call->out;
    for (size_t i = 0; i < objects->count; i++) {
        const char *loader = objects->loaders[i];
        if (loader && (!i || !equals(loader, objects->loaders[i - 1] ?: ""))) {
            write_class(out, call->operands[0], loader);
            out_format(out, ":\n");
        }
        /* A String's text, or an enum's, does not say which object it is. */
        jvmscope_address address = jvmscope_value_object(objects->items[i]);
        OWNED_TEXT spelt = formatted("@0x%" PRIx64, address);
        if (address && !strstr(jvmscope_value_text(objects->items[i]) ?: "", spelt))
            out_format(out, "%s = ", spelt + 1);
        write_value(call, objects->items[i], 0);
    }
    out_format(out, "%s%" PRIu64 " object%s in %" PRIu64 " bytes", objects->count ? "\n" : "",
               objects->total_count, objects->total_count == 1 ? "" : "s", objects->total_bytes);
    if (objects->count < objects->total_count)
        out_format(out, ", of which %zu shown", objects->count);
    out_format(out, ". %s\n",
               objects->reachable_only ? "This counts only reachable objects."
                                       : "This includes garbage not yet collected.");
    write_skipped(out, objects->skipped_bytes);
}

static void write_json(struct invocation *call, const void *report)
{
    const struct jvmscope_objects *objects = report;
    struct json_stream *json = &call->json;
    stream_number(json, "count", objects->total_count);
    stream_number(json, "bytes", objects->total_bytes);
    stream_bool(json, "includes_garbage", !objects->reachable_only);
    stream_number(json, "skipped_bytes", objects->skipped_bytes);
    stream_open_array(json, "objects");
    for (size_t i = 0; i < objects->count; i++) {
        stream_open_object(json, NULL);
        stream_value_members(call, objects->items[i], jvmscope_value_class(objects->items[i]));
        stream_text(json, "loader", objects->loaders[i]);
        stream_close(json);
    }
    stream_close(json);
}

const struct command objects_command = {
    .name = "objects",
    .operands = "CLASS",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "The instances of a class",
    .details = "CLASS is a full name, such as app.Order, app.Order$Line or byte[]. A live JVM is "
               "paused\nfor the whole search.",
    .options =
        (const struct option_spec[]){
            {"limit", "N", "show the N with the lowest addresses (default 100)", 0},
            {"depth", "N", "expand N levels of each (default 0)", 0},
            {"raw", NULL, "show the fields of collections and exceptions, not what they hold", 0},
            {"reachable", NULL, "leave out those that no strong path leads to", 0},
            {0},
        },
    .check = check_limit,
    .read = read_objects,
    .reads_heap = true,
    .write_text = write_text,
    .write_json = write_json,
};
