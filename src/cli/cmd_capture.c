#include "progress.h"
#include "render.h"

static const void *take(struct invocation *call, jvmscope_error *error)
{
    struct progress progress = progress_begin(&call->err, "Writing the capture");
    struct jvmscope_capture_options options = {.size = sizeof options,
                                               .overwrite = option_given(call, "force"),
                                               .heap = option_given(call, "heap"),
                                               .has_depth = option_given(call, "depth"),
                                               .depth = option_number(call, "depth", 0),
                                               .progress = progress_show,
                                               .progress_context = &progress};
    const struct jvmscope_capture *capture =
        jvmscope_write_capture(call->session, option_text(call, "output"), &options, error);
    progress_end(&progress);
    return capture;
}

void write_capture(struct output *out, const struct jvmscope_capture *capture)
{
    out_format(out, "%.1f MB, ", (double)capture->bytes / (1 << 20));
    if (capture->heap)
        out_format(out, "with the heap\n");
    else
        out_format(out, "with objects to depth %u\n", capture->depth);
}

json_t *capture_json(const struct jvmscope_capture *capture)
{
    json_t *object = json_object();
    put_number(object, "format_version", capture->format_version);
    put_number(object, "time", capture->time);
    put_number(object, "bytes", (int64_t)capture->bytes);
    put_bool(object, "heap", capture->heap);
    if (!capture->heap)
        put_number(object, "depth", capture->depth);
    return object;
}

static void write_text(struct invocation *call, const void *report)
{
    out_plain(&call->out, "Wrote ");
    out_text(&call->out, option_text(call, "output"));
    out_plain(&call->out, ": ");
    write_capture(&call->out, report);
}

static void write_json(struct invocation *call, const void *report)
{
    json_t *members = capture_json(report);
    put_text(members, "file", option_text(call, "output"));
    stream_members(&call->json, members);
}

const struct command capture_command = {
    .name = "capture",
    .summary = "Write a small core that opens on any machine",
    .details = "It holds the stacks, what they need of the VM and its libraries, and the objects\n"
               "near them. Whatever it leaves out reads as unreadable.",
    .options =
        (const struct option_spec[]){
            {"output", "FILE", "the file to write", 'o'},
            {"depth", "N", "keep N levels of objects from each frame (default 3)", 0},
            {"heap", NULL, "keep every object, for histo, hprof and print", 0},
            {"force", NULL, "replace FILE if it exists", 0},
            {0},
        },
    .check = check_output_file,
    .read = take,
    .pauses_itself = true,
    .write_text = write_text,
    .write_json = write_json,
};
