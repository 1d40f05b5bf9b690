#include "command/progress.h"
#include "render/render.h"

static const char *check_options(const struct invocation *call)
{
    if (option_given(call, "redact") && (option_given(call, "heap") || option_given(call, "depth")))
        return "--redact keeps no objects, so it goes with neither --heap nor --depth";
    return check_output_file(call);
}

static const void *take(struct invocation *call, jvmscope_error *error)
{
    struct progress progress = progress_begin(&call->err, "Writing the capture");
    struct jvmscope_capture_options options = {.size = sizeof options,
                                               .overwrite = option_given(call, "force"),
                                               .heap = option_given(call, "heap"),
                                               .has_depth = option_given(call, "depth"),
                                               .depth = option_number(call, "depth", 0),
                                               .progress = progress_show,
                                               .progress_context = &progress,
                                               .redact = option_given(call, "redact")};
    const struct jvmscope_capture *capture =
        jvmscope_write_capture(call->session, option_text(call, "output"), &options, error);
    progress_end(&progress);
    return capture;
}

void write_capture(struct output *out, const struct jvmscope_capture *capture)
{
    out_format(out, "%.1f MB, ", (double)capture->bytes / (1 << 20));
    if (capture->redacted)
        out_format(out, "redacted\n");
    else if (capture->heap)
        out_format(out, "with the heap\n");
    else
        out_format(out, "with objects to depth %u\n", capture->depth);
}

static json_t *texts_json(const char *const *texts)
{
    size_t count = 0;
    while (texts[count])
        count++;
    return json_texts(texts, count);
}

json_t *capture_json(const struct jvmscope_capture *capture)
{
    json_t *object = json_object();
    put_number(object, "format_version", capture->format_version);
    put_number(object, "time", capture->time);
    put_number(object, "bytes", (int64_t)capture->bytes);
    put_bool(object, "heap", capture->heap);
    put_bool(object, "redacted", capture->redacted);
    if (capture->redacted) {
        put(object, "kept", texts_json(capture->kept));
        put(object, "removed", texts_json(capture->removed));
    } else if (!capture->heap) {
        put_number(object, "depth", capture->depth);
    }
    return object;
}

static void write_texts(struct output *out, const char *label, const char *const *texts)
{
    enum { TEXT_COLUMN = 9 };
    if (*texts)
        out_styled(out, STYLE_HEADING, label);
    for (; *texts; texts++) {
        out_pad(out, TEXT_COLUMN);
        out_plain(out, *texts);
        out_newline(out);
    }
}

static void write_text(struct invocation *call, const void *report)
{
    const struct jvmscope_capture *capture = report;
    out_plain(&call->out, "Wrote ");
    out_text(&call->out, option_text(call, "output"));
    out_plain(&call->out, ": ");
    write_capture(&call->out, capture);
    write_texts(&call->out, "Kept", capture->kept);
    write_texts(&call->out, "Removed", capture->removed);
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
               "near them. Whatever it leaves out reads as unreadable. It has the program's\n"
               "data, as a core does, unless it is redacted.",
    .options =
        (const struct option_spec[]){
            {"output", "FILE", "the file to write", 'o'},
            {"depth", "N", "keep N levels of objects from each frame (default 3)", 0},
            {"heap", NULL, "keep every object, for histo, hprof and print", 0},
            {"redact", NULL, "keep none of the program's data: for stack, crash and locks only", 0},
            {"force", NULL, "replace FILE if it exists", 0},
            {0},
        },
    .check = check_options,
    .read = take,
    .pauses_itself = true,
    .write_text = write_text,
    .write_json = write_json,
};
