#include "render/jit_report.h"

#include <inttypes.h>

enum { FACT_COLUMN = 20, TIER_COLUMN = 10, METHOD_COLUMN = 26, NAME_COLUMN = 36, KILOBYTE = 1024 };

static void write_heading(struct output *out, const char *heading)
{
    out_styled(out, STYLE_HEADING, heading);
    out_newline(out);
}

/* A number that is not known is blank. */
static void write_cell(struct output *out, int64_t number, int width, const char *unit)
{
    if (number < 0)
        out_format(out, "%*s", width + (int)strlen(unit), "");
    else
        out_format(out, "%*" PRId64 "%s", width, number, unit);
}

static void write_tier(struct output *out, const char *tier, int level)
{
    out_text(out, tier ? tier : "");
    if (level > 0) {
        out_plain(out, " level ");
        out_number(out, (uint64_t)level);
    }
}

static void write_id(struct output *out, int64_t id, const char *tier, int level)
{
    out_plain(out, "  ");
    write_cell(out, id, TIER_COLUMN - 4, "");
    out_pad(out, TIER_COLUMN);
    write_tier(out, tier, level);
    out_pad(out, METHOD_COLUMN);
}

static void write_osr(struct output *out, int bci)
{
    if (bci >= 0)
        out_format(out, ", from the loop at bci %d", bci);
}

static void write_task(struct output *out, const struct jvmscope_compilation *task)
{
    write_id(out, task->id, task->tier, task->level);
    out_styled(out, STYLE_JAVA, task->title);
    write_osr(out, task->osr_bci);
    out_newline(out);
}

static void write_threads(struct output *out, const struct jvmscope_compiler *compiler)
{
    for (size_t i = 0; i < compiler->thread_count; i++) {
        const struct jvmscope_compiler_thread *thread = compiler->threads[i];
        out_plain(out, "\"");
        out_styled(out, STYLE_HEADING, thread->name ? thread->name : "");
        out_format(out, "\" tid %d is %s\n", thread->tid,
                   thread->compilation ? "compiling" : "idle");
        if (thread->compilation)
            write_task(out, thread->compilation);
    }
}

static void write_queue(struct output *out, const struct jvmscope_compile_queue *queue)
{
    OWNED_TEXT heading = formatted("%s queue", queue->name);
    out_styled(out, STYLE_HEADING, heading);
    if (queue->count)
        out_format(out, ": %zu waiting\n", queue->count);
    else
        out_format(out, ": empty\n");
    for (size_t i = 0; i < queue->count; i++)
        write_task(out, queue->items[i]);
}

static void write_space(struct output *out, const struct jvmscope_code_space *space)
{
    out_plain(out, "  ");
    out_text(out, space->name);
    out_pad(out, NAME_COLUMN);
    if (space->used >= 0)
        out_format(out, "%" PRId64 " KB used of ", space->used / KILOBYTE);
    out_format(out, "%" PRId64 " KB", space->size / KILOBYTE);
    if (space->peak >= 0)
        out_format(out, ", at most %" PRId64 " KB", space->peak / KILOBYTE);
    if (space->methods > 0)
        out_format(out, "; %" PRId64 " methods", space->methods);
    if (space->times_full > 0) {
        OWNED_TEXT full = formatted("; has been full %" PRId64 " time%s", space->times_full,
                                    space->times_full == 1 ? "" : "s");
        out_styled(out, STYLE_PROBLEM, full);
    }
    out_newline(out);
}

static void write_thresholds(struct output *out, const struct jvmscope_threshold *const *items,
                             size_t count)
{
    enum { WIDTH = 8 };
    if (count)
        write_heading(out, "Thresholds");
    bool counted = false;
    for (size_t i = 0; i < count; i++)
        counted |= items[i]->count >= 0;
    for (size_t i = 0; i < count; i++) {
        out_plain(out, "  ");
        out_text(out, items[i]->name);
        out_pad(out, NAME_COLUMN - 4);
        if (counted)
            write_cell(out, items[i]->count, WIDTH, " of");
        write_cell(out, items[i]->value, WIDTH, "");
        out_plain(out, "  ");
        out_styled(out, STYLE_FAINT, items[i]->meaning);
        out_newline(out);
    }
}

static void write_compiler(struct output *out, const struct jvmscope_compiler *compiler)
{
    write_threads(out, compiler);
    for (size_t i = 0; i < compiler->queue_count; i++) {
        out_newline(out);
        write_queue(out, compiler->queues[i]);
    }
    if (compiler->space_count) {
        out_newline(out);
        write_heading(out, "Code cache");
    }
    for (size_t i = 0; i < compiler->space_count; i++)
        write_space(out, compiler->spaces[i]);
    if (compiler->threshold_count)
        out_newline(out);
    write_thresholds(out, compiler->thresholds, compiler->threshold_count);
}

static void write_label(struct output *out, const char *label)
{
    out_plain(out, "  ");
    out_styled(out, STYLE_FAINT, label);
    out_pad(out, FACT_COLUMN);
}

static void write_count(struct output *out, const char *label, int64_t count, int64_t profiled)
{
    if (count < 0)
        return;
    write_label(out, label);
    out_number(out, (uint64_t)count);
    if (profiled >= 0)
        out_format(out, " (%" PRId64 " profiled)", profiled);
    out_newline(out);
}

static void write_version(struct output *out, const struct jvmscope_compiled_version *version)
{
    write_id(out, version->id, version->tier ? version->tier : "native wrapper", version->level);
    out_address(out, version->start);
    out_format(out, ", %" PRId64 " bytes", version->size);
    write_osr(out, version->osr_bci);
    if (version->state || version->current) {
        out_plain(out, ", ");
        out_styled(out, version->state ? STYLE_FAINT : STYLE_VALUE,
                   version->state ? version->state : "current");
    }
    out_newline(out);
}

static void write_trap_site(struct output *out, const struct jvmscope_trap_site *site)
{
    out_format(out, "  at bci %d", site->bci);
    if (site->line)
        out_format(out, ", line %d", site->line);
    for (size_t i = 0; i < site->reason_count; i++) {
        out_plain(out, i ? " or " : ": ");
        out_styled(out, STYLE_CAUTION, site->reasons[i]);
    }
    if (site->bytecode) {
        out_plain(out, " in ");
        out_styled(out, STYLE_JAVA, site->bytecode);
    }
    out_format(out, "%s\n", site->recompiled ? "; code was thrown away" : "");
}

static void write_traps(struct output *out, const struct jvmscope_method_status *method)
{
    if (!method->traps_known && method->deoptimizations > 0)
        write_heading(out, "Traps: not known");
    if (method->trap_count)
        write_heading(out, "Traps");
    for (size_t i = 0; i < method->trap_count; i++) {
        const struct jvmscope_trap_total *trap = method->traps[i];
        write_label(out, trap->reason);
        out_format(out, "%" PRId64 "%s\n", trap->count, trap->saturated ? " or more" : "");
    }
    for (size_t i = 0; i < method->trap_site_count; i++)
        write_trap_site(out, method->trap_sites[i]);
}

static void write_method(struct output *out, const struct jvmscope_method_status *method)
{
    out_styled(out, STYLE_JAVA, method->title);
    out_newline(out);
    write_label(out, "tier");
    write_tier(out, method->tier ? method->tier : "unreadable", method->level);
    out_format(out, "%s\n", method->queued ? ", queued for compilation" : "");
    write_count(out, "invocations", method->invocations, method->profiled_invocations);
    write_count(out, "backedges", method->backedges, method->profiled_backedges);
    if (method->saturated) {
        write_label(out, "counters");
        out_format(out, "saturated\n");
    }
    write_count(out, "countdown", method->countdown, -1);
    write_count(out, "deoptimizations", method->deoptimizations ? method->deoptimizations : -1, -1);
    for (size_t i = 0; i < method->refusal_count; i++) {
        write_label(out, "not compilable by");
        out_styled(out, STYLE_CAUTION, method->refused_by[i]);
        out_newline(out);
    }
    if (method->version_count)
        write_heading(out, "Compiled versions");
    for (size_t i = 0; i < method->version_count; i++)
        write_version(out, method->versions[i]);
    write_traps(out, method);
    write_thresholds(out, method->thresholds, method->threshold_count);
}

void write_jit_text(struct invocation *call, const void *read)
{
    const struct jit_report *report = read;
    struct output *out = &call->out;
    if (!report->compiler->enabled)
        out_format(out, "The JIT compiler is off.\n");
    if (!report->methods)
        write_compiler(out, report->compiler);
    for (size_t i = 0; report->methods && i < report->methods->count; i++) {
        if (i)
            out_newline(out);
        write_method(out, report->methods->items[i]);
    }
    if (report->compiler->note_count)
        out_newline(out);
    for (size_t i = 0; i < report->compiler->note_count; i++) {
        out_styled(out, STYLE_FAINT, report->compiler->notes[i]);
        out_newline(out);
    }
}
