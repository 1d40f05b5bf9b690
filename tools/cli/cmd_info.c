#include "render/events.h"
#include "render/render.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { VALUE_COLUMN = 14, ORIGIN_COLUMN = 64 };

struct report {
    const struct jvmscope_info *info;
    const struct jvmscope_counters *counters;
    const struct jvmscope_jni_counts *jni;
    const struct jvmscope_events *events; /* NULL unless asked for, as are these: */
    const struct jvmscope_settings *flags, *properties;
};

static const void *read_info(struct invocation *call, jvmscope_error *error)
{
    struct report *report = call->storage = checked(calloc(1, sizeof *report));
    report->info = jvmscope_read_info(call->session, error);
    report->counters = jvmscope_read_counters(call->session, error);
    report->jni = jvmscope_read_jni_counts(call->session, error);
    if (option_given(call, "events"))
        report->events = jvmscope_read_events(call->session, error);
    if (option_given(call, "flags"))
        report->flags = jvmscope_read_flags(call->session, error);
    if (option_given(call, "properties"))
        report->properties = jvmscope_read_properties(call->session, error);
    return report->info && report->counters && report->jni ? report : NULL;
}

static void write_label(struct output *out, const char *label)
{
    out_styled(out, STYLE_HEADING, label);
    out_pad(out, VALUE_COLUMN);
}

static void write_fact(struct output *out, const char *label, const char *value)
{
    write_label(out, label);
    out_text(out, value ? value : "not known");
    out_newline(out);
}

static void write_heading(struct output *out, const char *heading)
{
    out_newline(out);
    out_styled(out, STYLE_HEADING, heading);
    out_newline(out);
}

/* A live target's files are reached through /proc, which is not worth a remark. */
static bool is_elsewhere(const struct jvmscope_module *module)
{
    return strcmp(module->file, module->path) != 0 && !starts_with(module->file, "/proc/");
}

static void write_problem(struct output *out, const struct jvmscope_module *module)
{
    const char *problem = module->problem ? module->problem : "it cannot be read";
    size_t length = strlen(module->path);
    bool same_path = strncmp(problem, module->path, length) == 0 && problem[length] == ' ';
    OWNED_TEXT text =
        formatted("  (missing: %s%s)", same_path ? "it" : "", problem + (same_path ? length : 0));
    out_styled(out, STYLE_CAUTION, text);
}

static void write_modules(struct output *out, const struct jvmscope_modules *modules, bool captured)
{
    const char *remedy = NULL;
    write_heading(out, "Files");
    for (size_t i = 0; i < modules->count; i++) {
        const struct jvmscope_module *module = modules->items[i];
        out_plain(out, "  ");
        out_text(out, module->path);
        if (captured) {
            out_styled(out, STYLE_FAINT, "  (not needed)");
        } else if (!module->file) {
            write_problem(out, module);
            remedy = module->remedy ? module->remedy : remedy;
        } else if (is_elsewhere(module)) {
            out_plain(out, "  (read from ");
            out_text(out, module->file);
            out_plain(out, ")");
        }
        out_newline(out);
    }
    if (remedy)
        out_format(out, "For missing files: %s.\n", remedy);
}

static void write_settings(struct output *out, const char *heading,
                           const struct jvmscope_settings *settings)
{
    write_heading(out, heading);
    for (size_t i = 0; i < settings->count; i++) {
        const struct jvmscope_setting *setting = settings->items[i];
        out_plain(out, "  ");
        out_text(out, setting->name);
        out_plain(out, " = ");
        out_styled(out, STYLE_VALUE, setting->value);
        if (setting->origin) {
            out_pad(out, ORIGIN_COLUMN);
            out_styled(out, STYLE_FAINT, setting->origin);
        }
        out_newline(out);
    }
}

static void write_counters(struct output *out, const struct jvmscope_counters *counters)
{
    if (counters->uptime_seconds) {
        uint64_t seconds = (uint64_t)counters->uptime_seconds;
        write_label(out, "Uptime");
        out_format(out, "%" PRIu64 ":%02u:%02u\n", seconds / 3600, (unsigned)(seconds / 60 % 60),
                   (unsigned)(seconds % 60));
    }
    write_label(out, "Heap");
    if (counters->missing_because) {
        out_format(out, "not known: %s\n", counters->missing_because);
        return;
    }
    if (counters->heap_used_bytes)
        out_format(out, "%.1f MB in use, of ", (double)counters->heap_used_bytes / (1 << 20));
    out_format(out, "at most %" PRIu64 " MB\n", counters->heap_max_bytes >> 20);
    for (size_t i = 0; i < counters->collector_count; i++) {
        const struct jvmscope_collector *collector = counters->collectors[i];
        write_label(out, i ? "" : "Collections");
        out_format(out, "%" PRIu64 " in %.2f s: ", collector->count, collector->seconds);
        out_text(out, collector->name);
        out_newline(out);
    }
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

static void write_text(struct invocation *call, const void *data)
{
    const struct report *report = data;
    const struct jvmscope_info *info = report->info;
    struct output *out = &call->out;
    bool live = jvmscope_is_live(call->session);
    write_label(out, "Target");
    bool is_log = jvmscope_is_log(call->session);
    out_format(out, "%sprocess %d", live ? "" : is_log ? "error log of " : "core of ", info->pid);
    if (info->inner_pid)
        out_format(out, " (%d in its container)", info->inner_pid);
    out_plain(out, ", ");
    out_text(out, info->cpu);
    if (info->thread_count || !is_log)
        out_format(out, ", %zu threads", info->thread_count);
    if (info->compression)
        out_format(out, "; compressed with %s", info->compression);
    if (info->missing_bytes)
        out_format(out, "; truncated by %" PRIu64 " bytes", info->missing_bytes);
    out_format(out, "%s\n", live || is_log || info->missing_bytes ? "" : "; whole");
    const struct jvmscope_capture *capture = jvmscope_target_capture(call->session);
    if (capture) {
        write_label(out, "Capture");
        write_capture(out, capture);
    }

    const char *version = jvmscope_vm_version(call->session);
    write_label(out, "VM");
    out_format(out, "%s ", jvmscope_vm_kind(call->session));
    out_text(out, version ? version : "of unknown version");
    out_format(out, "%s\n", info->starting ? ", still starting" : "");
    write_fact(out, "Collector", info->collector);
    write_counters(out, report->counters);
    if (report->jni->known) {
        write_label(out, "JNI");
        out_format(out, "%" PRIu64 " global and %" PRIu64 " weak references\n", report->jni->global,
                   report->jni->weak);
    }
    write_fact(out, "Command line", info->command_line);
    write_modules(out, jvmscope_modules(call->session), capture);
    write_events(out, report->events, SIZE_MAX);
    if (report->flags)
        write_settings(out, "Flags", report->flags);
    if (report->properties)
        write_settings(out, "System properties", report->properties);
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
    if (report->info->pid || !is_log)
        put_number(object, "pid", report->info->pid);
    if (report->info->inner_pid)
        put_number(object, "inner_pid", report->info->inner_pid);
    put_text(object, "cpu", report->info->cpu);
    if (report->info->thread_count || !is_log)
        put_number(object, "thread_count", (int64_t)report->info->thread_count);
    if (!jvmscope_is_live(call->session) && !is_log)
        put_number(object, "missing_bytes", (int64_t)report->info->missing_bytes);
    put_text(object, "compression", report->info->compression);
    put_flag(object, "starting", report->info->starting);
    put_text(object, "collector", report->info->collector);
    put_counters(object, report->counters);
    if (report->jni->known) {
        put_number(object, "jni_global_references", (int64_t)report->jni->global);
        put_number(object, "jni_weak_references", (int64_t)report->jni->weak);
    }
    put_text(object, "command_line", report->info->command_line);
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
