#include "render/code.h"
#include "render/render.h"
#include "render/source.h"
#include "render/words.h"

#include <inttypes.h>
#include <stdlib.h>

enum { USUAL_CONTEXT = 8 };

struct report {
    const jvmscope_frame *frame;
    const struct jvmscope_frame_layout *layout;
    const jvmscope_code *code, *bytecode;
};

static const char *check(const struct invocation *call)
{
    return option_given(call, "thread") && option_given(call, "frame")
               ? NULL
               : "frame needs --thread T and --frame N, as `jvmscope stack` shows them";
}

static const jvmscope_code *read_code(const struct invocation *call, const jvmscope_frame *frame,
                                      bool bytecode, jvmscope_error *error)
{
    struct jvmscope_code_options options = {.size = sizeof options, .bytecode = bytecode};
    return jvmscope_read_frame_code(frame, option_number(call, "context", USUAL_CONTEXT), &options,
                                    error);
}

static const void *read_report(struct invocation *call, jvmscope_error *error)
{
    struct report report = {.frame = read_chosen_frame(call, error)};
    if (!report.frame || !read_frame_contents(report.frame, true, error))
        return NULL;
    jvmscope_frame_functions(report.frame);
    report.layout = jvmscope_read_frame_layout(report.frame, error);
    report.code = read_code(call, report.frame, false, error);
    report.bytecode = read_code(call, report.frame, true, error);
    if (!report.layout || !report.code || !report.bytecode)
        return NULL;

    /* Only what this frame lacks makes the answer partial, whatever is wrong with other threads. */
    call->self_contained = true;
    for (size_t i = 0; i < report.layout->slot_count; i++)
        call->partial |= !report.layout->slots[i]->readable;
    struct report *kept = checked(malloc(sizeof *kept));
    *kept = report;
    return call->storage = kept;
}

/* `any` says that the section has begun, as does the result. */
static bool write_places(struct output *out, const struct jvmscope_values *locals, bool any)
{
    for (size_t i = 0; locals && i < locals->count; i++) {
        const char *location = jvmscope_value_location(locals->items[i]);
        if (!location)
            continue;
        if (!any) {
            write_section(out, "Where the values are");
            out_newline(out);
        }
        any = true;
        out_plain(out, "  ");
        out_text(out, jvmscope_value_name(locals->items[i]));
        out_pad(out, sizeof "  0x7fffffffffff");
        out_styled(out, STYLE_PLACE, location);
        out_newline(out);
    }
    return any;
}

/* NULL when there is none. A pc without code makes the answer partial. */
static const struct jvmscope_listing *machine_code(struct invocation *call,
                                                   const struct report *report)
{
    const struct jvmscope_listing *listing = jvmscope_code_listing(report->code, 0);
    if (listing && listing->count)
        return listing;
    call->partial |= jvmscope_frame_pc(report->frame) != 0;
    return NULL;
}

static void write_code(struct output *out, const char *title,
                       const struct jvmscope_listing *listing)
{
    if (!listing)
        return;
    write_section(out, title);
    write_listing_heading(out, listing);
    write_instructions(out, listing);
}

static void write_text(struct invocation *call, const void *read)
{
    const struct report *report = read;
    const struct jvmscope_frame_layout *layout = report->layout;
    struct output *out = &call->out;
    write_thread_heading(out, jvmscope_frame_thread(report->frame));
    write_frame(call, report->frame);
    write_source(out, report->frame);
    const struct jvmscope_functions *functions = jvmscope_frame_functions(report->frame);
    bool any = write_places(out, jvmscope_frame_locals(report->frame), false);
    for (size_t i = 0; i < functions->count; i++)
        any = write_places(out, functions->items[i]->locals, any);
    write_words(out, "Registers", layout->registers, layout->register_count);
    write_words(out, "Stack slots", layout->slots, layout->slot_count);
    if (layout->omitted_slots)
        out_format(out, "  ... and %" PRIu64 " more of unknown use\n", layout->omitted_slots);
    write_code(out, "Bytecode of ", jvmscope_code_listing(report->bytecode, 0));
    const struct jvmscope_listing *code = machine_code(call, report);
    write_code(out, "Machine code of ", code);
    if (!code && jvmscope_frame_pc(report->frame)) {
        write_section(out, "No code can be read at the pc");
        out_newline(out);
    }
}

static void stream_slots(struct json_stream *json, const struct jvmscope_frame_layout *layout)
{
    stream_open_array(json, "slots");
    for (size_t i = 0; i < layout->slot_count; i++) {
        const struct jvmscope_word *word = layout->slots[i];
        json_t *object = json_object();
        put(object, "address", json_address(word->address));
        put(object, "value", word->readable ? json_address(word->value) : NULL);
        put_text(object, "meaning", word->meaning ? word->meaning : "unknown");
        put_points_to(object, word);
        stream_element(json, object);
    }
    stream_close(json);
    if (layout->omitted_slots)
        stream_members(json, json_pack("{sI}", "omitted_slots", (json_int_t)layout->omitted_slots));
}

static void stream_code(struct json_stream *json, const char *key,
                        const struct jvmscope_listing *listing)
{
    stream_open_array(json, key);
    if (listing)
        stream_instructions(json, listing);
    stream_close(json);
}

static void write_json(struct invocation *call, const void *read)
{
    const struct report *report = read;
    stream_frame(call, "frame", report->frame);
    stream_source(&call->json, report->frame);
    stream_registers(&call->json, report->layout);
    stream_slots(&call->json, report->layout);
    stream_code(&call->json, "code", machine_code(call, report));
    const struct jvmscope_listing *bytecode = jvmscope_code_listing(report->bytecode, 0);
    if (bytecode)
        stream_code(&call->json, "bytecode", bytecode);
}

const struct command frame_command = {
    .name = "frame",
    .summary = "One frame whole: values, registers, stack slots and the code around the pc",
    .options =
        (const struct option_spec[]){
            {"thread", "T", "the thread, by name, tid or glob", 0},
            {"frame", "N", "the frame's number in `jvmscope stack`", 0},
            {"context", "N", "instructions to show on each side of the pc (default 8)", 0},
            {0},
        },
    .check = check,
    .read = read_report,
    .reads_heap = true,
    .write_text = write_text,
    .write_json = write_json,
};
