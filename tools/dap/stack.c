/* Threads, their frames, and the crash. */
#include "dap/server.h"

#include <inttypes.h>

/* Ids for threads that have no tid start here, above every possible tid. */
enum { FIRST_VIRTUAL_ID = 1 << 24 };

int thread_id(const struct server *server, size_t index)
{
    return jvmscope_thread_tid(server->threads->items[index]) ?: FIRST_VIRTUAL_ID + (int)index;
}

/* Compares ids: when unmounted threads are listed too, the handles differ from the crash's. */
static bool has_crashed(const struct server *server, const jvmscope_thread *thread)
{
    const jvmscope_thread *crashed = server->crash->crashed ? server->crash->thread : NULL;
    return crashed && jvmscope_thread_tid(crashed) == jvmscope_thread_tid(thread) &&
           jvmscope_thread_carrier(crashed) == jvmscope_thread_carrier(thread);
}

static int interest(const struct server *server, const jvmscope_thread *thread)
{
    if (has_crashed(server, thread))
        return 3;
    return jvmscope_thread_is_java(thread) ? 1 + !strcmp(jvmscope_thread_name(thread), "main") : 0;
}

static json_t *crash_name(const struct jvmscope_crash *crash)
{
    return json_text(crash->signal_name ?: jvmscope_crash_kind_name(crash->kind));
}

static json_t *crash_text(const struct jvmscope_crash *crash)
{
    OWNED_TEXT place = crash->has_fault_address
                           ? formatted(" (address 0x%" PRIx64 ")", crash->fault_address)
                           : NULL;
    OWNED_TEXT text = formatted("%s%s%s%s", crash->description, place ? place : "",
                                crash->message ? ": " : "", crash->message ?: "");
    return json_text(text);
}

void announce_stop(struct server *server)
{
    if (!server->configured || !server->stopped)
        return;
    size_t best = 0;
    for (size_t i = 1; i < server->threads->count; i++)
        if (interest(server, server->threads->items[i]) >
            interest(server, server->threads->items[best]))
            best = i;
    json_t *body = json_pack("{sssb}", "reason", server->crash->crashed ? "exception" : "pause",
                             "allThreadsStopped", true);
    if (server->threads->count)
        put_number(body, "threadId", thread_id(server, best));
    if (server->crash->crashed) {
        put(body, "description", crash_name(server->crash));
        put(body, "text", crash_text(server->crash));
    } else {
        put_text(body, "description", jvmscope_is_live(server->session) ? "Snapshot" : "Core dump");
    }
    send_event(server, "stopped", body);
}

void on_threads(struct request *request)
{
    const struct server *server = request->server;
    json_t *threads = json_array();
    for (size_t i = 0; server->threads && i < server->threads->count; i++)
        json_array_append_new(
            threads, json_pack("{siso}", "id", thread_id(server, i), "name",
                               json_text(jvmscope_thread_name(server->threads->items[i]))));
    put(request->body, "threads", threads);
}

static const jvmscope_thread *thread_argument(struct request *request)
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

void on_exception_info(struct request *request)
{
    const jvmscope_thread *thread = thread_argument(request);
    if (!thread || !has_crashed(request->server, thread)) {
        refuse(request, formatted("that thread has not crashed"));
        return;
    }
    put(request->body, "exceptionId", crash_name(request->server->crash));
    put(request->body, "description", crash_text(request->server->crash));
    put_text(request->body, "breakMode", "unhandled");
}

static json_t *frame_name(const jvmscope_frame *frame)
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
    OWNED_TEXT name =
        formatted("%s%s%s%s", title ? title : jvmscope_frame_title(frame), place ?: "",
                  flags & JVMSCOPE_FRAME_APPROXIMATE ? " (approximate)" : "",
                  flags & JVMSCOPE_FRAME_GAP_FOLLOWS ? " (frames are missing below)" : "");
    return json_text(name);
}

static json_t *new_row(struct server *server, const jvmscope_frame *frame, json_t *name)
{
    json_int_t id = add_handle(server, (struct handle){.kind = HANDLE_FRAME, .frame = frame});
    return json_pack("{sIsosisi}", "id", id, "name", name, "line", 0, "column", 0);
}

static json_t *frame_row(struct server *server, const jvmscope_frame *frame)
{
    json_t *row = new_row(server, frame, frame_name(frame));
    int line;
    json_t *source = frame_source(server, frame, &line);
    if (source) {
        put(row, "source", source);
        put_number(row, "line", line - 1 + server->first_line);
        put_number(row, "column", server->first_column);
    }
    put_address(row, "instructionPointerReference", jvmscope_frame_pc(frame));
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
    size_t start = number_argument(request, "startFrame", 0, INT32_MAX, 0);
    size_t levels = number_argument(request, "levels", 0, INT32_MAX, 0) ?: INT32_MAX;
    const jvmscope_thread *thread = thread_argument(request);
    if (!thread)
        return;
    size_t first = has_crashed(server, thread) && server->crash->frame && !server->handler_frames
                       ? jvmscope_frame_index(server->crash->frame)
                       : 0;
    const char *ending = jvmscope_thread_stopped_because(thread);
    size_t total = jvmscope_thread_frame_count(thread) - first + (ending != NULL);
    json_t *rows = json_array();
    for (size_t i = start; i < total && i - start < levels; i++) {
        const jvmscope_frame *frame = jvmscope_thread_frame(thread, first + i);
        json_array_append_new(rows, frame ? frame_row(server, frame) : ending_row(server, ending));
    }
    put(request->body, "stackFrames", rows);
    put_number(request->body, "totalFrames", (int64_t)total);
}
