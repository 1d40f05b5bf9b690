#include "render/events.h"
#include "render/render.h"
#include "render/vm_facts.h"
#include "render/words.h"

#include <stdlib.h>

struct report {
    struct vm_facts facts;
    const struct jvmscope_events *events; /* NULL unless asked for, as are these: */
    const struct jvmscope_settings *flags, *properties;
};

static const void *read_info(struct invocation *call, jvmscope_error *error)
{
    if (option_given(call, "properties") && jvmscope_is_log(call->session)) {
        *error = (jvmscope_error){JVMSCOPE_ERROR_NOT_FOUND,
                                  "an error log has no list of system properties; give the core, "
                                  "or leave out --properties"};
        return NULL;
    }
    struct report *report = call->storage = checked(calloc(1, sizeof *report));
    bool has_facts = read_vm_facts(call->session, &report->facts, error);
    if (option_given(call, "events"))
        report->events = jvmscope_read_events(call->session, error);
    if (option_given(call, "flags"))
        report->flags = jvmscope_read_flags(call->session, error);
    if (option_given(call, "properties"))
        report->properties = jvmscope_read_properties(call->session, error);
    return has_facts ? report : NULL;
}

static void put_counters(json_t *object, const struct jvmscope_counters *counters)
{
    put_text(object, "counters_missing_because", counters->missing_because);
    if (counters->uptime_seconds)
        put_decimal(object, "uptime_seconds", counters->uptime_seconds);
    if (counters->missing_because)
        return;
    if (counters->heap_used_bytes)
        put_number(object, "heap_used_bytes", (int64_t)counters->heap_used_bytes);
    if (counters->heap_max_bytes)
        put_number(object, "heap_max_bytes", (int64_t)counters->heap_max_bytes);
    json_t *collections = json_array();
    for (size_t i = 0; i < counters->collector_count; i++) {
        json_t *collector = json_object();
        put_text(collector, "name", counters->collectors[i]->name);
        put_number(collector, "count", (int64_t)counters->collectors[i]->count);
        put_decimal(collector, "seconds", counters->collectors[i]->seconds);
        json_array_append_new(collections, collector);
    }
    put(object, "collections", collections);
}

static void write_titled_settings(struct output *out, const char *title,
                                  const struct jvmscope_settings *settings)
{
    if (!settings)
        return;
    write_section(out, title);
    out_newline(out);
    write_settings(out, settings);
}

static void write_text(struct invocation *call, const void *data)
{
    const struct report *report = data;
    struct output *out = &call->out;
    write_vm_facts(call, &report->facts);
    write_section(out, "Files");
    out_newline(out);
    write_modules(call);
    write_events(out, report->events, SIZE_MAX);
    write_titled_settings(out, "Flags", report->flags);
    write_titled_settings(out, "System properties", report->properties);
}

static void stream_modules(struct json_stream *json, const struct jvmscope_modules *modules)
{
    stream_open_array(json, "modules");
    for (size_t i = 0; i < modules->count; i++) {
        json_t *module = json_object();
        put_text(module, "path", modules->items[i]->path);
        put_bool(module, "found", modules->items[i]->file != NULL);
        put_text(module, "file", modules->items[i]->file);
        put_text(module, "problem", modules->items[i]->problem);
        put_text(module, "remedy", modules->items[i]->remedy);
        put_address(module, "start", modules->items[i]->start);
        put_address(module, "end", modules->items[i]->end);
        stream_element(json, module);
    }
    stream_close(json);
}

static void stream_flags(struct json_stream *json, const struct jvmscope_settings *flags)
{
    stream_open_array(json, "flags");
    for (size_t i = 0; i < flags->count; i++) {
        json_t *flag = json_object();
        put_text(flag, "name", flags->items[i]->name);
        put_text(flag, "value", flags->items[i]->value);
        put_text(flag, "origin", flags->items[i]->origin);
        stream_element(json, flag);
    }
    stream_close(json);
}

static void stream_properties(struct json_stream *json, const struct jvmscope_settings *properties)
{
    stream_open_object(json, "properties");
    for (size_t i = 0; i < properties->count; i++) {
        json_t *property = json_object();
        put_text(property, properties->items[i]->name, properties->items[i]->value);
        stream_members(json, property);
    }
    stream_close(json);
}

static void write_json(struct invocation *call, const void *data)
{
    const struct report *report = data;
    stream_vm(call);
    json_t *object = json_object();
    put_bool(object, "live", jvmscope_is_live(call->session));
    bool is_log = jvmscope_is_log(call->session);
    put_flag(object, "log", is_log);
    if (report->facts.info->pid || !is_log)
        put_number(object, "pid", report->facts.info->pid);
    if (report->facts.info->inner_pid)
        put_number(object, "inner_pid", report->facts.info->inner_pid);
    put_text(object, "cpu", report->facts.info->cpu);
    if (report->facts.info->thread_count || !is_log)
        put_number(object, "thread_count", (int64_t)report->facts.info->thread_count);
    if (!jvmscope_is_live(call->session) && !is_log)
        put_number(object, "missing_bytes", (int64_t)report->facts.info->missing_bytes);
    put_text(object, "compression", report->facts.info->compression);
    put_flag(object, "starting", report->facts.info->starting);
    put_text(object, "collector", report->facts.info->collector);
    put_counters(object, report->facts.counters);
    if (report->facts.jni->known) {
        put_number(object, "jni_global_references", (int64_t)report->facts.jni->global);
        put_number(object, "jni_weak_references", (int64_t)report->facts.jni->weak);
    }
    put_text(object, "command_line", report->facts.info->command_line);
    const struct jvmscope_capture *capture = jvmscope_target_capture(call->session);
    put(object, "capture", capture ? capture_json(capture) : NULL);
    stream_members(&call->json, object);
    stream_modules(&call->json, jvmscope_modules(call->session));
    stream_events(&call->json, report->events);
    if (report->flags)
        stream_flags(&call->json, report->flags);
    if (report->properties)
        stream_properties(&call->json, report->properties);
}

const struct command info_command = {
    .name = "info",
    .summary = "Which VM, collector and command line; its heap and uptime; its files",
    .options =
        (const struct option_spec[]){
            {"events", NULL, "add the last events that HotSpot has logged", 0},
            {"flags", NULL, "add the VM's flags, and who set each", 0},
            {"properties", NULL, "add the system properties", 0},
            {0},
        },
    .read = read_info,
    .write_text = write_text,
    .write_json = write_json,
};
