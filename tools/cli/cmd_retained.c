#include "render/findings.h"
#include "render/paths.h"

#include <inttypes.h>

enum { SHOWN_CLASSES = 4 };

static const void *read_retained(struct invocation *call, jvmscope_error *error)
{
    struct progress progress = progress_begin(&call->err, "Reading the heap");
    struct jvmscope_finding_options findings = finding_options(call, NULL);
    struct jvmscope_retained_options options = {
        .size = sizeof options,
        .progress = progress_show,
        .progress_context = &progress,
        .limit = option_number(call, "limit", 0),
        .depth = option_number(call, "depth", call->operand_count ? 1 : 0),
        .findings = &findings,
        .resume = true};
    if (call->operand_count &&
        !(options.object = read_object_operand(call, call->operands[0], error)))
        return NULL;
    const void *report = jvmscope_read_retained(call->session, &options, error);
    progress_end(&progress);
    return report;
}

static void write_parts(struct output *out, const struct jvmscope_holder *holder)
{
    if (holder->part_count)
        out_format(out, "  %s\n", holder->count > 1 ? "the largest keeps alive" : "keeps alive");
    for (size_t i = 0; i < holder->part_count; i++) {
        const struct jvmscope_held_object *part = holder->parts[i];
        out_format(out, "  %12" PRIu64 " %15" PRIu64 "%*s", part->retained_count,
                   part->retained_bytes, 2 * (int)part->depth, "");
        if (part->object->via) {
            out_styled(out, STYLE_PLACE, part->object->via);
            out_plain(out, " = ");
        }
        write_object(out, part->object);
    }
}

static void write_holder(struct invocation *call, const struct jvmscope_holder *holder,
                         uint64_t all_bytes)
{
    struct output *out = &call->out;
    out_format(out, "%" PRIu64 " bytes (%.0f%%) in %" PRIu64 " object%s: ", holder->retained_bytes,
               100 * (double)holder->retained_bytes / (double)all_bytes, holder->retained_count,
               holder->retained_count == 1 ? "" : "s");
    out_styled(out, STYLE_HEADING, holder->name);
    out_newline(out);
    write_path(out, holder->path);
    out_format(out, "  holds\n");
    for (size_t i = 0; i < holder->class_count && (i < SHOWN_CLASSES || call->operand_count); i++) {
        const struct jvmscope_held_class *held = holder->classes[i];
        out_format(out, "  %12" PRIu64 " %15" PRIu64 "  ", held->count, held->bytes);
        write_class(out, held->class_name, held->loader);
        out_newline(out);
    }
    write_parts(out, holder);
    out_newline(out);
}

static void write_text(struct invocation *call, const void *report)
{
    const struct jvmscope_retained *retained = report;
    struct output *out = &call->out;
    if (retained->findings)
        write_findings(out, retained->findings, NULL);
    for (size_t i = 0; i < retained->count; i++)
        write_holder(call, retained->items[i], retained->reachable_bytes);
    if (!retained->count)
        out_format(out, "%s\n",
                   call->operand_count ? "No strong path leads to it, so it holds nothing."
                                       : "Nothing holds a hundredth of the heap.");
    out_format(out, "%" PRIu64 " bytes in %" PRIu64 " objects are reachable.\n",
               retained->reachable_bytes, retained->reachable_count);
    if (retained->soft_count)
        out_format(out, "Soft references hold %" PRIu64 " more bytes, in %" PRIu64 " objects.\n",
                   retained->soft_bytes, retained->soft_count);
    write_skipped(out, retained->skipped_bytes);
}

static void put_sizes(json_t *object, uint64_t bytes, uint64_t retained_count,
                      uint64_t retained_bytes)
{
    put_number(object, "bytes", (int64_t)bytes);
    put_number(object, "retained_count", (int64_t)retained_count);
    put_number(object, "retained_bytes", (int64_t)retained_bytes);
}

static json_t *holder_json(const struct jvmscope_holder *holder)
{
    json_t *object = step_json(holder->object), *holds = json_array();
    put_text(object, "name", holder->name);
    put_number(object, "count", (int64_t)holder->count);
    put_sizes(object, holder->bytes, holder->retained_count, holder->retained_bytes);
    put(object, "path", path_json(holder->path));
    for (size_t i = 0; i < holder->class_count; i++) {
        json_t *held = json_object();
        put_text(held, "class", holder->classes[i]->class_name);
        put_text(held, "loader", holder->classes[i]->loader);
        put_number(held, "count", (int64_t)holder->classes[i]->count);
        put_number(held, "bytes", (int64_t)holder->classes[i]->bytes);
        json_array_append_new(holds, held);
    }
    put(object, "holds", holds);
    json_t *parts = holder->part_count ? json_array() : NULL;
    for (size_t i = 0; i < holder->part_count; i++) {
        const struct jvmscope_held_object *held = holder->parts[i];
        json_t *part = step_json(held->object);
        put_number(part, "depth", held->depth);
        put_sizes(part, held->bytes, held->retained_count, held->retained_bytes);
        json_array_append_new(parts, part);
    }
    put(object, "parts", parts);
    return object;
}

static void write_json(struct invocation *call, const void *report)
{
    const struct jvmscope_retained *retained = report;
    struct json_stream *json = &call->json;
    stream_number(json, "reachable_count", retained->reachable_count);
    stream_number(json, "reachable_bytes", retained->reachable_bytes);
    stream_number(json, "soft_count", retained->soft_count);
    stream_number(json, "soft_bytes", retained->soft_bytes);
    stream_number(json, "skipped_bytes", retained->skipped_bytes);
    stream_open_array(json, "holders");
    for (size_t i = 0; i < retained->count; i++)
        stream_element(json, holder_json(retained->items[i]));
    stream_close(json);
    if (retained->findings)
        stream_findings(json, retained->findings);
}

const struct command retained_command = {
    .name = "retained",
    .operands = "[EXPR]",
    .most_operands = 1,
    .summary = "What holds the heap, or what one object holds",
    .details = "EXPR is as for `print`. An object retains what would be garbage without it.\nA "
               "live JVM is paused while its references are copied.",
    .options =
        (const struct option_spec[]){
            {"limit", "N", "N holders, and N classes and parts of each (default 10)", 0},
            {"depth", "N", "list N levels of what each keeps alive (default 0, or 1 with EXPR)", 0},
            {0},
        },
    .check = check_limit,
    .read = read_retained,
    .reads_heap = true,
    .write_text = write_text,
    .write_json = write_json,
};
