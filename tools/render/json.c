/* Threads and frames as JSON. */
#include "render/render.h"

static void stream_locals(struct invocation *call, const struct jvmscope_values *locals)
{
    if (!locals)
        return;
    stream_open_inline(&call->json, "locals", '[');
    for (size_t i = 0; i < locals->count; i++)
        stream_value(call, locals->items[i]);
    stream_close_inline(&call->json, ']');
}

static void stream_functions(struct invocation *call, const struct jvmscope_functions *functions)
{
    struct json_stream *json = &call->json;
    if (!functions->count)
        return;
    stream_locals(call, functions->items[functions->count - 1]->locals);
    stream_text(json, "no_locals_because", functions->no_locals_because);
    if (functions->count == 1)
        return;
    stream_open_inline(json, "inlined", '[');
    for (size_t i = 0; i + 1 < functions->count; i++) {
        const struct jvmscope_function *function = functions->items[i];
        stream_open_inline(json, NULL, '{');
        stream_text(json, "function", function->name);
        stream_text(json, "file", function->file);
        if (function->line > 0)
            stream_number(json, "line", (uint64_t)function->line);
        stream_locals(call, function->locals);
        stream_close_inline(json, '}');
    }
    stream_close_inline(json, ']');
}

static void stream_contents(struct invocation *call, const jvmscope_frame *frame)
{
    const struct jvmscope_frame_locks *locks = jvmscope_frame_locks(frame);
    struct json_stream *json = &call->json;
    stream_locals(call, jvmscope_frame_locals(frame));
    if (locks && locks->count) {
        stream_open_inline(json, "locks", '[');
        for (size_t i = 0; i < locks->count; i++) {
            stream_open_inline(json, NULL, '{');
            stream_members(json, lock_object_json(call, locks->items[i]->object));
            stream_text(json, "state", locks->items[i]->state);
            stream_close_inline(json, '}');
        }
        stream_close_inline(json, ']');
    }
    stream_flag(json, "locks_unknown", locks && locks->unknown);
}

json_t *mapped_json(const struct jvmscope_mapped_line *mapped)
{
    if (!mapped)
        return NULL;
    json_t *object = json_object();
    put_text(object, "stratum", mapped->stratum);
    put_text(object, "file", mapped->file);
    put_text(object, "source_name", mapped->source_name);
    put_number(object, "line", mapped->line);
    put_text(object, "call_file", mapped->call_file);
    if (mapped->call_file)
        put_number(object, "call_line", mapped->call_line);
    return object;
}

/* What all frames that are at the same place in the code have in common. */
static void stream_place(struct invocation *call, const jvmscope_frame *frame)
{
    unsigned flags = jvmscope_frame_flags(frame);
    json_t *object = json_object();
    put_text(object, "kind", jvmscope_frame_kind_name(jvmscope_frame_kind(frame)));
    /* A native frame at 0 is a call through a null pointer. */
    bool lacks_pc = flags & JVMSCOPE_FRAME_JAVA ||
                    (jvmscope_is_log(call->session) &&
                     (jvmscope_frame_module(frame) || !(flags & JVMSCOPE_FRAME_INTERRUPTED)));
    if (jvmscope_frame_pc(frame) || !lacks_pc)
        put(object, "pc", json_address(jvmscope_frame_pc(frame)));
    put_text(object, "function", jvmscope_frame_function(frame));
    put_text(object, "module", jvmscope_frame_module(frame));
    put_address(object, "module_offset", jvmscope_frame_module_offset(frame));
    put_text(object, "class", jvmscope_frame_class(frame));
    put_text(object, "method", jvmscope_frame_method(frame));
    put_text(object, "descriptor", jvmscope_frame_descriptor(frame));
    if (jvmscope_frame_bci(frame) >= 0)
        put_number(object, "bci", jvmscope_frame_bci(frame));
    put_text(object, "tier", jvmscope_frame_tier(frame));
    put_text(object, "file", jvmscope_frame_file(frame));
    if (jvmscope_frame_line(frame) > 0)
        put_number(object, "line", jvmscope_frame_line(frame));
    put(object, "mapped", mapped_json(jvmscope_frame_mapped_line(frame)));
    if (flags & JVMSCOPE_FRAME_JAVA) {
        put_bool(object, "hidden", flags & JVMSCOPE_FRAME_HIDDEN);
        put_bool(object, "approximate", flags & JVMSCOPE_FRAME_APPROXIMATE);
    }
    put_flag(object, "osr", flags & JVMSCOPE_FRAME_OSR);
    put_flag(object, "deoptimized", flags & JVMSCOPE_FRAME_DEOPTIMIZED);
    put_flag(object, "gap_follows", flags & JVMSCOPE_FRAME_GAP_FOLLOWS);
    stream_members(&call->json, object);
}

void stream_frame(struct invocation *call, const char *key, const jvmscope_frame *frame)
{
    stream_open_object(&call->json, key);
    stream_number(&call->json, "index", jvmscope_frame_index(frame));
    call->out.column = 0; /* of no account here, so it is not to tell places apart */
    write_cached(call, frame, stream_place);
    stream_address(&call->json, "sp", jvmscope_frame_sp(frame));
    if (jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_JAVA)
        stream_contents(call, frame);
    else
        stream_functions(call, jvmscope_frame_functions(frame));
    stream_close(&call->json);
}

void stream_frames(struct invocation *call, const jvmscope_thread *thread, size_t first_frame,
                   bool java_only)
{
    stream_open_array(&call->json, "frames");
    const jvmscope_frame *frame;
    for (size_t i = first_frame; (frame = jvmscope_thread_frame(thread, i)); i++)
        if (!java_only || (jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_JAVA))
            stream_frame(call, NULL, frame);
    stream_close(&call->json);
}

void stream_wait(struct json_stream *json, const jvmscope_wait *wait)
{
    if (!wait)
        return;
    stream_open_inline(json, "waits_for", '{');
    stream_text(json, "kind", jvmscope_wait_kind(wait));
    stream_text(json, "description", jvmscope_wait_description(wait));
    stream_text(json, "holder", jvmscope_wait_holder(wait));
    stream_address(json, "address", jvmscope_wait_object(wait));
    stream_flag(json, "timed", jvmscope_wait_is_timed(wait));
    stream_close_inline(json, '}');
}

static void stream_details(struct json_stream *json, const jvmscope_thread *thread)
{
    const struct jvmscope_thread_details *details = jvmscope_thread_details(thread);
    if (!details)
        return;
    if (details->has_daemon)
        stream_bool(json, "daemon", details->daemon);
    double cpu_seconds = jvmscope_thread_cpu_seconds(thread);
    if (cpu_seconds >= 0) {
        json_t *object = json_object();
        put_decimal(object, "cpu_seconds", cpu_seconds);
        stream_members(json, object);
    }
    stream_wait(json, details->wait);
    if (details->pending_exception) {
        stream_open_inline(json, "pending_exception", '{');
        stream_text(json, "description", details->pending_exception);
        stream_address(json, "address", details->pending_exception_object);
        stream_close_inline(json, '}');
    }
}

void stream_thread(struct invocation *call, const char *key, const jvmscope_thread *thread,
                   size_t first_frame, bool java_only)
{
    const char *reason = jvmscope_thread_stopped_because(thread);
    call->partial |= reason != NULL;
    struct json_stream *json = &call->json;
    stream_open_object(json, key);
    stream_text(json, "name", jvmscope_thread_name(thread));
    if (jvmscope_thread_tid(thread))
        stream_number(json, "tid", (uint64_t)jvmscope_thread_tid(thread));
    if (jvmscope_thread_inner_tid(thread))
        stream_number(json, "inner_tid", (uint64_t)jvmscope_thread_inner_tid(thread));
    stream_text(json, "state", jvmscope_thread_state(thread));
    stream_bool(json, "java", jvmscope_thread_is_java(thread));
    stream_bool(json, "virtual", jvmscope_thread_is_virtual(thread));
    if (jvmscope_thread_carrier(thread))
        stream_number(json, "carrier", (uint64_t)jvmscope_thread_carrier(thread));
    stream_address(json, "address", jvmscope_thread_object(thread));
    stream_bool(json, "complete", !reason);
    stream_text(json, "stopped_because", reason);
    if (jvmscope_thread_woke(thread))
        stream_bool(json, "woke", true);
    stream_details(json, thread);
    stream_frames(call, thread, first_frame, java_only);
    stream_close(json);
}

void stream_vm(struct invocation *call)
{
    json_t *vm = json_object();
    put_text(vm, "kind", jvmscope_vm_kind(call->session));
    put_text(vm, "version", jvmscope_vm_version(call->session));
    stream_members(&call->json, json_pack("{so}", "vm", vm));
}
