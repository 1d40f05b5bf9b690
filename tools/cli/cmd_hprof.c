#include "command/command.h"
#include "command/progress.h"

#include <inttypes.h>

static const void *read_hprof(struct invocation *call, jvmscope_error *error)
{
    struct progress progress = progress_begin(&call->err, "Dumping");
    struct jvmscope_hprof_options options = {.size = sizeof options,
                                             .progress = progress_show,
                                             .progress_context = &progress,
                                             .overwrite = option_given(call, "force"),
                                             .gzip = option_given(call, "gzip")};
    const void *report =
        jvmscope_write_hprof(call->session, option_text(call, "output"), &options, error);
    progress_end(&progress);
    return report;
}

static void write_text(struct invocation *call, const void *report)
{
    const struct jvmscope_hprof *dump = report;
    struct output *out = &call->out;
    out_plain(out, "Wrote ");
    out_styled(out, STYLE_PLACE, option_text(call, "output"));
    out_format(out,
               ", %" PRIu64 " bytes: %" PRIu64 " %sobjects, %" PRIu64 " classes, %" PRIu64
               " threads.\n",
               dump->file_bytes, dump->objects, dump->reachable_only ? "reachable " : "",
               dump->classes, dump->threads);
    if (dump->skipped_bytes) {
        out_style(out, STYLE_CAUTION);
        out_format(out,
                   "%" PRIu64 " bytes could not be walked. References into them are null or lead "
                   "nowhere.",
                   dump->skipped_bytes);
        out_style(out, STYLE_NONE);
        out_newline(out);
    }
}

static void write_json(struct invocation *call, const void *report)
{
    const struct jvmscope_hprof *dump = report;
    json_t *object = json_object();
    put_text(object, "file", option_text(call, "output"));
    put_number(object, "file_bytes", (int64_t)dump->file_bytes);
    put_number(object, "objects", (int64_t)dump->objects);
    put_number(object, "classes", (int64_t)dump->classes);
    put_number(object, "roots", (int64_t)dump->roots);
    put_number(object, "threads", (int64_t)dump->threads);
    put_bool(object, "includes_garbage", !dump->reachable_only);
    put_number(object, "skipped_bytes", (int64_t)dump->skipped_bytes);
    stream_members(&call->json, object);
}

static const struct option_spec options[] = {
    {"output", "FILE", "the file to write", 'o'},
    {"gzip", NULL, "compress it", 0},
    {"force", NULL, "replace a file that exists", 0},
    {0},
};

const struct command hprof_command = {
    .name = "hprof",
    .summary = "A heap dump for MAT, VisualVM and IntelliJ",
    .details = "A live JVM is paused until the file is written. For a shorter pause, run\n"
               "`capture --heap` and dump the capture.",
    .options = options,
    .check = check_output_file,
    .read = read_hprof,
    .reads_heap = true,
    .write_text = write_text,
    .write_json = write_json,
};
