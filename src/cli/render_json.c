/* Threads and frames as JSON. */
#include "render.h"

#include <stdlib.h>

static void stream_contents(struct invocation *call, const jvmscope_frame *frame)
{
    const struct jvmscope_values *locals = jvmscope_frame_locals(frame);
    const struct jvmscope_frame_locks *locks = jvmscope_frame_locks(frame);
    if (!locals && !(locks && (locks->count || locks->unknown)))
        return;
    json_t *object = json_object();
    if (locals) {
        json_t *list = json_array();
        for (size_t i = 0; i < locals->count; i++)
            json_array_append_new(list, value_json(call, locals->items[i]));
        put(object, "locals", list);
    }
    if (locks && locks->count) {
        json_t *list = json_array();
        for (size_t i = 0; i < locks->count; i++) {
            json_t *lock = lock_object_json(call, locks->items[i]->object);
            put_text(lock, "state", locks->items[i]->state);
            json_array_append_new(list, lock);
        }
        put(object, "locks", list);
    }
    put_flag(object, "locks_unknown", locks && locks->unknown);
    stream_members(&call->json, object);
}

/* What all frames that are at the same place in the code have in common. */
static json_t *place_json(const jvmscope_frame *frame)
{
    unsigned flags = jvmscope_frame_flags(frame);
    json_t *object = json_object();
    put_text(object, "kind", jvmscope_frame_kind_name(jvmscope_frame_kind(frame)));
    /* A native frame at 0 is a call through a null pointer. */
    if (jvmscope_frame_pc(frame) || !(flags & JVMSCOPE_FRAME_JAVA))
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
    if (flags & JVMSCOPE_FRAME_JAVA) {
        put_bool(object, "hidden", flags & JVMSCOPE_FRAME_HIDDEN);
        put_bool(object, "approximate", flags & JVMSCOPE_FRAME_APPROXIMATE);
    }
    put_flag(object, "osr", flags & JVMSCOPE_FRAME_OSR);
    put_flag(object, "deoptimized", flags & JVMSCOPE_FRAME_DEOPTIMIZED);
    put_flag(object, "gap_follows", flags & JVMSCOPE_FRAME_GAP_FOLLOWS);
    return object;
}

static bool is_same_place(const jvmscope_frame *a, const jvmscope_frame *b)
{
    return jvmscope_frame_pc(a) == jvmscope_frame_pc(b) &&
           jvmscope_frame_title(a) == jvmscope_frame_title(b) &&
           jvmscope_frame_bci(a) == jvmscope_frame_bci(b) &&
           jvmscope_frame_kind(a) == jvmscope_frame_kind(b) &&
           jvmscope_frame_flags(a) == jvmscope_frame_flags(b);
}

/* Threads share most of their places, and encoding one takes far longer than finding it again. */
static const char *encoded_place(struct invocation *call, const jvmscope_frame *frame)
{
    uint64_t key = jvmscope_frame_pc(frame) + (uintptr_t)jvmscope_frame_title(frame) +
                   (uint64_t)jvmscope_frame_bci(frame) * 8 + jvmscope_frame_kind(frame);
    struct encoded_place *place = &call->places[key % ENCODED_PLACES];
    if (!place->frame || !is_same_place(place->frame, frame)) {
        free(place->members);
        *place = (struct encoded_place){frame, encode_members(place_json(frame))};
    }
    return place->members;
}

void stream_frame(struct invocation *call, const char *key, const jvmscope_frame *frame)
{
    stream_open_object(&call->json, key);
    stream_number(&call->json, "index", jvmscope_frame_index(frame));
    stream_encoded_members(&call->json, encoded_place(call, frame));
    stream_address(&call->json, "sp", jvmscope_frame_sp(frame));
    if (jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_JAVA)
        stream_contents(call, frame);
    stream_close(&call->json);
}

void stream_thread(struct invocation *call, const char *key, const jvmscope_thread *thread,
                   size_t first_frame, bool java_only)
{
    const char *reason = jvmscope_thread_stopped_because(thread);
    call->partial |= reason != NULL;
    json_t *object = json_object();
    put_text(object, "name", jvmscope_thread_name(thread));
    if (jvmscope_thread_tid(thread))
        put_number(object, "tid", jvmscope_thread_tid(thread));
    if (jvmscope_thread_inner_tid(thread))
        put_number(object, "inner_tid", jvmscope_thread_inner_tid(thread));
    put_text(object, "state", jvmscope_thread_state(thread));
    put_bool(object, "java", jvmscope_thread_is_java(thread));
    put_bool(object, "virtual", jvmscope_thread_is_virtual(thread));
    if (jvmscope_thread_carrier(thread))
        put_number(object, "carrier", jvmscope_thread_carrier(thread));
    put_address(object, "address", jvmscope_thread_object(thread));
    put_bool(object, "complete", !reason);
    put_text(object, "stopped_because", reason);

    stream_open_object(&call->json, key);
    stream_members(&call->json, object);
    stream_open_array(&call->json, "frames");
    const jvmscope_frame *frame;
    for (size_t i = first_frame; (frame = jvmscope_thread_frame(thread, i)); i++)
        if (!java_only || (jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_JAVA))
            stream_frame(call, NULL, frame);
    stream_close(&call->json);
    stream_close(&call->json);
}

void stream_vm(struct invocation *call)
{
    json_t *vm = json_object();
    put_text(vm, "kind", jvmscope_vm_kind(call->session));
    put_text(vm, "version", jvmscope_vm_version(call->session));
    stream_members(&call->json, json_pack("{so}", "vm", vm));
}
