#include "base/array_names.h"
#include "render/paths.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>

static const void *read_histogram(struct invocation *call, jvmscope_error *error)
{
    struct progress progress = progress_begin(&call->err, "Counting");
    struct jvmscope_histogram_options options = {
        .size = sizeof options, .progress = progress_show, .progress_context = &progress};
    const void *report = jvmscope_read_histogram(call->session, &options, error);
    progress_end(&progress);
    return report;
}

/* A bracket stands for itself, since the names of array classes start with one. */
static char *glob_of(const char *pattern)
{
    const char *around = strpbrk(pattern, "*?") ? "" : "*";
    char *glob = checked(malloc(2 * strlen(pattern) + sizeof "**"));
    char *next = stpcpy(glob, around);
    for (; *pattern; *next++ = *pattern++)
        if (*pattern == '[' || *pattern == '\\')
            *next++ = '\\';
    stpcpy(next, around);
    return glob;
}

/* Of the classes that match, whether or not the limit lets them be shown. */
struct totals {
    uint64_t classes, shown, count, bytes;
};

typedef void row_writer(struct invocation *call, const struct jvmscope_histogram_row *row);

static struct totals write_rows(struct invocation *call, const struct jvmscope_histogram *histogram,
                                row_writer *write_row)
{
    SCRATCH_ARENA(scratch);
    OWNED_TEXT glob = glob_of(class_name_of(&scratch, option_text(call, "match") ?: ""));
    unsigned limit = option_number(call, "limit", UINT_MAX);
    struct totals totals = {0};
    for (size_t i = 0; i < histogram->count; i++) {
        const struct jvmscope_histogram_row *row = histogram->items[i];
        if (fnmatch(glob, row->class_name, 0) != 0)
            continue;
        if (totals.classes++ < limit) {
            write_row(call, row);
            totals.shown++;
        }
        totals.count += row->count;
        totals.bytes += row->bytes;
    }
    return totals;
}

static void write_numbers(struct output *out, uint64_t count, uint64_t bytes)
{
    out_format(out, "%12" PRIu64 " %15" PRIu64 "  ", count, bytes);
}

static void write_text_row(struct invocation *call, const struct jvmscope_histogram_row *row)
{
    write_numbers(&call->out, row->count, row->bytes);
    write_class(&call->out, row->class_name, row->loader);
    out_newline(&call->out);
}

static void write_text(struct invocation *call, const void *report)
{
    const struct jvmscope_histogram *histogram = report;
    struct output *out = &call->out;
    out_styled(out, STYLE_HEADING, "     objects           bytes  class");
    out_newline(out);
    struct totals totals = write_rows(call, histogram, write_text_row);
    write_numbers(out, totals.count, totals.bytes);
    out_format(out, "in %" PRIu64 " class%s", totals.classes, totals.classes == 1 ? "" : "es");
    if (totals.shown < totals.classes)
        out_format(out, ", of which %" PRIu64 " shown", totals.shown);
    out_format(out, "\n\n%s\n",
               histogram->reachable_only
                   ? "This counts only reachable objects: the heap had to be traced from its roots."
                   : "This includes garbage not yet collected.");
    write_skipped(out, histogram->skipped_bytes);
}

static void write_json_row(struct invocation *call, const struct jvmscope_histogram_row *row)
{
    json_t *object = json_object();
    put_text(object, "class", row->class_name);
    put_text(object, "loader", row->loader);
    put_number(object, "count", (int64_t)row->count);
    put_number(object, "bytes", (int64_t)row->bytes);
    put_address(object, "address", row->class_address);
    stream_element(&call->json, object);
}

static void write_json(struct invocation *call, const void *report)
{
    const struct jvmscope_histogram *histogram = report;
    stream_open_array(&call->json, "classes");
    struct totals totals = write_rows(call, histogram, write_json_row);
    stream_close(&call->json);
    json_t *rest = json_object();
    put_number(rest, "total_classes", (int64_t)totals.classes);
    put_number(rest, "total_count", (int64_t)totals.count);
    put_number(rest, "total_bytes", (int64_t)totals.bytes);
    put_bool(rest, "includes_garbage", !histogram->reachable_only);
    put_number(rest, "skipped_bytes", (int64_t)histogram->skipped_bytes);
    stream_members(&call->json, rest);
}

static const struct option_spec options[] = {
    {"match", "PATTERN", "only classes whose name has this in it, or fits it if it has * or ?", 0},
    {"limit", "N", "only the N largest", 0},
    {0},
};

const struct command histo_command = {
    .name = "histo",
    .summary = "The heap's objects and bytes by class, largest first",
    .details = "The counts include garbage not yet collected. A live JVM is paused for the whole "
               "walk.\nFor a shorter pause, run `capture --heap` and count the capture.",
    .options = options,
    .read = read_histogram,
    .reads_heap = true,
    .write_text = write_text,
    .write_json = write_json,
};
