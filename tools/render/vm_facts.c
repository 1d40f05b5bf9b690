#include "render/vm_facts.h"

#include "render/render.h"

#include <inttypes.h>

enum { VALUE_COLUMN = 14, ORIGIN_COLUMN = 64 };

bool read_vm_facts(jvmscope_session *session, struct vm_facts *facts, jvmscope_error *error)
{
    facts->info = jvmscope_read_info(session, error);
    facts->counters = jvmscope_read_counters(session, error);
    facts->jni = jvmscope_read_jni_counts(session, error);
    return facts->info && facts->counters && facts->jni;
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

void write_modules(struct invocation *call)
{
    struct output *out = &call->out;
    const struct jvmscope_modules *modules = jvmscope_modules(call->session);
    bool captured = jvmscope_target_capture(call->session);
    const char *remedy = NULL;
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

void write_settings(struct output *out, const struct jvmscope_settings *settings)
{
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

void write_vm_facts(struct invocation *call, const struct vm_facts *facts)
{
    const struct jvmscope_info *info = facts->info;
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
    write_counters(out, facts->counters);
    if (facts->jni->known) {
        write_label(out, "JNI");
        out_format(out, "%" PRIu64 " global and %" PRIu64 " weak references\n", facts->jni->global,
                   facts->jni->weak);
    }
    write_fact(out, "Command line", info->command_line);
}
