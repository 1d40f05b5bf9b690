/* Threads and their frames. */
#include "dap/inferior.h"

#include <inttypes.h>

/* Ids for threads that have no tid start here, above every possible tid. */
enum { FIRST_VIRTUAL_ID = 1 << 24 };
enum { FRAMES_SEARCHED_FOR_SOURCE = 100 };

int thread_id(const struct server *server, size_t index)
{
    return jvmscope_thread_tid(server->threads->items[index]) ?: FIRST_VIRTUAL_ID + (int)index;
}

/* The protocol has no other place for a thread's state. */
static json_t *thread_name(const struct server *server, const jvmscope_thread *thread,
                           const struct jvmscope_compilations *compilations)
{
    const char *name = jvmscope_thread_name(thread), *state = jvmscope_thread_state(thread);
    if (!server->thread_states)
        return json_text(name);
    const struct jvmscope_thread_details *details = jvmscope_read_thread_details(thread, NULL);
    const char *wait = details && details->wait ? jvmscope_wait_text(details->wait) : NULL;
    const char *method = NULL;
    for (size_t i = 0; compilations && i < compilations->count; i++)
        if (compilations->items[i]->tid == jvmscope_thread_tid(thread))
            method = compilations->items[i]->title;
    OWNED_TEXT text = formatted("%s%s%s%s%s", name, state ? ": " : "", state ?: "",
                                method ? ", compiles " : wait ? ", waits for " : "", method ?: wait ?: "");
    return json_text(text);
}

void on_threads(struct request *request)
{
    const struct server *server = request->server;
    if (server->inferior && !server->threads) {
        on_gdb_threads(request);
        return;
    }
    const struct jvmscope_compilations *compilations =
        server->threads && server->thread_states ? jvmscope_read_compilations(server->session, NULL)
                                                 : NULL;
    json_t *threads = json_array();
    for (size_t i = 0; server->threads && i < server->threads->count; i++)
        json_array_append_new(
            threads, json_pack("{siso}", "id", thread_id(server, i), "name",
                               thread_name(server, server->threads->items[i], compilations)));
    put(request->body, "threads", threads);
}

const jvmscope_thread *thread_argument(struct request *request)
{
    const struct server *server = request->server;
    int64_t id = number_argument(request, "threadId", 0, INT32_MAX, 0);
    if (!require(request, "threadId"))
        return NULL;
    for (size_t i = 0; i < server->threads->count; i++)
        if (thread_id(server, i) == id)
            return server->threads->items[i];
    refuse(request, formatted("there is no thread %" PRId64, id));
    return NULL;
}

static json_t *frame_name(const struct server *server, const jvmscope_frame *frame)
{
    unsigned flags = jvmscope_frame_flags(frame);
    const char *module = jvmscope_frame_module(frame), *tier = jvmscope_frame_tier(frame);
    enum jvmscope_frame_kind kind = jvmscope_frame_kind(frame);
    OWNED_TEXT title = NULL;
    if (module && !jvmscope_frame_function(frame))
        title = formatted("%s+0x%" PRIx64, module, jvmscope_frame_module_offset(frame));
    else if (tier && kind != JVMSCOPE_FRAME_NATIVE_METHOD)
        title = formatted("%s [%s %s]", jvmscope_frame_title(frame), jvmscope_frame_kind_name(kind),
                          tier);
    const struct jvmscope_mapped_line *mapped = jvmscope_frame_mapped_line(frame);
    OWNED_TEXT place = mapped ? formatted(" (%s)", mapped->text) : NULL;
    OWNED_TEXT number =
        server->frame_numbers ? formatted("#%zu ", jvmscope_frame_index(frame)) : NULL;
    OWNED_TEXT name =
        formatted("%s%s%s%s%s", number ?: "", title ? title : jvmscope_frame_title(frame),
                  place ?: "", flags & JVMSCOPE_FRAME_APPROXIMATE ? " (approximate)" : "",
                  flags & JVMSCOPE_FRAME_GAP_FOLLOWS ? " (frames are missing below)" : "");
    return json_text(name);
}

static json_t *new_row(struct server *server, const jvmscope_frame *frame, json_t *name)
{
    json_int_t id = add_handle(server, (struct handle){.kind = HANDLE_FRAME, .frame = frame});
    return json_pack("{sIsosisi}", "id", id, "name", name, "line", 0, "column", 0);
}

/* SIZE_MAX when there is none. */
static size_t first_with_source(struct server *server, const jvmscope_thread *thread, size_t first)
{
    const jvmscope_frame *frame;
    for (size_t i = first;
         i - first < FRAMES_SEARCHED_FOR_SOURCE && (frame = jvmscope_thread_frame(thread, i));
         i++) {
        int line;
        json_auto_t *source = frame_source(server, frame, &line);
        if (source)
            return i;
    }
    return SIZE_MAX;
}

/*
 * An editor opens the first source that is not played down, which should be `opened`'s. It folds
 * away the frames whose source is, so a C frame before that one gets none.
 */
static json_t *frame_row(struct server *server, const jvmscope_frame *frame, size_t opened)
{
    json_t *row = new_row(server, frame, frame_name(server, frame));
    int line;
    json_t *source = frame_source(server, frame, &line);
    size_t index = jvmscope_frame_index(frame);
    bool is_c = jvmscope_frame_kind(frame) == JVMSCOPE_FRAME_NATIVE && jvmscope_frame_module(frame);
    if (!source && (jvmscope_frame_class(frame) || (is_c && index > opened))) {
        source = stand_in_source(server, frame, &line);
        if (index < opened && opened != SIZE_MAX)
            put_text(source, "presentationHint", "deemphasize");
    }
    if (source) {
        put(row, "source", source);
        put_number(row, "line", line - 1 + server->first_line);
        put_number(row, "column", server->first_column);
    }
    put_address(row, "instructionPointerReference",
                code_reference(frame, json_integer_value(json_object_get(row, "id"))));
    if (jvmscope_frame_kind(frame) == JVMSCOPE_FRAME_STUB ||
        (jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_HIDDEN))
        put_text(row, "presentationHint", "subtle");
    return row;
}

static json_t *ending_row(struct server *server, const char *reason)
{
    OWNED_TEXT name = formatted("incomplete: %s", reason);
    json_t *row = new_row(server, NULL, json_text(name));
    put_text(row, "presentationHint", "label");
    return row;
}

void on_stack_trace(struct request *request)
{
    struct server *server = request->server;
    if (!server->stopped) {
        on_gdb_stack_trace(request);
        return;
    }
    size_t start = number_argument(request, "startFrame", 0, INT32_MAX, 0);
    size_t levels = number_argument(request, "levels", 0, INT32_MAX, 0) ?: INT32_MAX;
    const jvmscope_thread *thread = thread_argument(request);
    if (!thread)
        return;
    size_t first = has_crashed(server, thread) && server->crash->frame && !server->handler_frames
                       ? jvmscope_frame_index(server->crash->frame)
                   : server->inferior ? first_program_frame(thread)
                                      : 0;
    const char *ending = jvmscope_thread_stopped_because(thread);
    size_t total = jvmscope_thread_frame_count(thread) - first + (ending != NULL);
    size_t opened = first_with_source(server, thread, first);
    json_t *rows = json_array();
    for (size_t i = start; i < total && i - start < levels; i++) {
        const jvmscope_frame *frame = jvmscope_thread_frame(thread, first + i);
        json_array_append_new(rows, frame ? frame_row(server, frame, opened)
                                          : ending_row(server, ending));
    }
    put(request->body, "stackFrames", rows);
    put_number(request->body, "totalFrames", (int64_t)total);
}
