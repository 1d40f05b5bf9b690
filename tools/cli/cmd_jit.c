#include "render/jit_report.h"
#include "render/render.h"

static const void *read_jit(struct invocation *call, jvmscope_error *error)
{
    struct jit_report *report = call->storage = checked(calloc(1, sizeof *report));
    if (call->operand_count &&
        !(report->methods = jvmscope_read_method_statuses(call->session, call->operands[0], error)))
        return NULL;
    report->compiler = jvmscope_read_compiler(call->session, error);
    return report->compiler ? report : NULL;
}

static void put_known(json_t *object, const char *key, int64_t number)
{
    if (number >= 0)
        put_number(object, key, number);
}

static json_t *compilation_json(const struct jvmscope_compilation *task, const char *queue)
{
    json_t *object = json_object();
    put_text(object, "thread", task->thread_name);
    put_known(object, "tid", queue ? -1 : task->tid);
    put_text(object, "queue", queue);
    put_text(object, "class", task->class_name);
    put_text(object, "method", task->method);
    put_text(object, "descriptor", task->descriptor);
    put_text(object, "tier", task->tier);
    put_known(object, "level", task->level);
    put_known(object, "id", task->id);
    put_known(object, "osr_bci", task->osr_bci);
    put_text(object, "file", task->file);
    put_known(object, "line", task->line ? task->line : -1);
    put(object, "mapped", mapped_json(task->mapped));
    return object;
}

static void stream_threads(struct json_stream *json, const struct jvmscope_compiler *compiler)
{
    json_t *compiling = json_array(), *idle = json_array();
    for (size_t i = 0; i < compiler->thread_count; i++) {
        const struct jvmscope_compiler_thread *thread = compiler->threads[i];
        if (thread->compilation)
            json_array_append_new(compiling, compilation_json(thread->compilation, NULL));
        else
            json_array_append_new(
                idle, json_pack("{so*si}", "thread", json_text(thread->name), "tid", thread->tid));
    }
    stream_members(json, json_pack("{soso}", "compiling", compiling, "idle", idle));
}

static void stream_queues(struct json_stream *json, const struct jvmscope_compiler *compiler)
{
    json_t *queues = json_array();
    stream_open_array(json, "queued");
    for (size_t q = 0; q < compiler->queue_count; q++) {
        const struct jvmscope_compile_queue *queue = compiler->queues[q];
        for (size_t i = 0; i < queue->count; i++)
            stream_element(json, compilation_json(queue->items[i], queue->name));
        json_array_append_new(queues, json_pack("{sosI}", "name", json_text(queue->name), "length",
                                                (json_int_t)queue->count));
    }
    stream_close(json);
    stream_members(json, json_pack("{so}", "queues", queues));
}

static json_t *spaces_json(const struct jvmscope_compiler *compiler)
{
    json_t *spaces = json_array();
    for (size_t i = 0; i < compiler->space_count; i++) {
        const struct jvmscope_code_space *space = compiler->spaces[i];
        json_t *object = json_object();
        put_text(object, "name", space->name);
        put_address(object, "start", space->start);
        put_known(object, "size", space->size);
        put_known(object, "committed", space->committed);
        put_known(object, "used", space->used);
        put_known(object, "peak", space->peak);
        put_known(object, "blobs", space->blobs);
        put_known(object, "methods", space->methods);
        put_known(object, "times_full", space->times_full);
        json_array_append_new(spaces, object);
    }
    return spaces;
}

static json_t *thresholds_json(const struct jvmscope_threshold *const *items, size_t count)
{
    json_t *thresholds = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *object = json_object();
        put_text(object, "name", items[i]->name);
        put_number(object, "value", items[i]->value);
        put_text(object, "meaning", items[i]->meaning);
        put_known(object, "count", items[i]->count);
        json_array_append_new(thresholds, object);
    }
    return thresholds;
}

static json_t *version_json(const struct jvmscope_compiled_version *version)
{
    json_t *object = json_object();
    put_text(object, "tier", version->tier);
    put_known(object, "level", version->level);
    put_known(object, "id", version->id);
    put_text(object, "state", version->state);
    put_known(object, "osr_bci", version->osr_bci);
    put_flag(object, "current", version->current);
    put_address(object, "start", version->start);
    put_known(object, "size", version->size);
    return object;
}

static void put_traps(json_t *object, const struct jvmscope_method_status *method)
{
    json_t *totals = json_array(), *sites = json_array();
    for (size_t i = 0; i < method->trap_count; i++) {
        json_t *total = json_object();
        put_text(total, "reason", method->traps[i]->reason);
        put_number(total, "count", method->traps[i]->count);
        put_flag(total, "saturated", method->traps[i]->saturated);
        json_array_append_new(totals, total);
    }
    for (size_t i = 0; i < method->trap_site_count; i++) {
        const struct jvmscope_trap_site *site = method->trap_sites[i];
        json_t *item = json_object();
        put_number(item, "bci", site->bci);
        put_known(item, "line", site->line ? site->line : -1);
        put_text(item, "bytecode", site->bytecode);
        put(item, "reasons", json_texts(site->reasons, site->reason_count));
        put_flag(item, "recompiled", site->recompiled);
        json_array_append_new(sites, item);
    }
    put(object, "traps", totals);
    put(object, "trap_sites", sites);
}

static json_t *method_json(const struct jvmscope_method_status *method)
{
    json_t *object = json_object(), *versions = json_array();
    put_text(object, "class", method->class_name);
    put_text(object, "method", method->method);
    put_text(object, "descriptor", method->descriptor);
    put_text(object, "tier", method->tier);
    put_known(object, "level", method->level);
    put_known(object, "invocations", method->invocations);
    put_known(object, "backedges", method->backedges);
    put_known(object, "profiled_invocations", method->profiled_invocations);
    put_known(object, "profiled_backedges", method->profiled_backedges);
    put_flag(object, "saturated", method->saturated);
    put_known(object, "countdown", method->countdown);
    put_known(object, "deoptimizations", method->deoptimizations);
    put_flag(object, "queued", method->queued);
    if (method->refusal_count)
        put(object, "refused_by", json_texts(method->refused_by, method->refusal_count));
    for (size_t i = 0; i < method->version_count; i++)
        json_array_append_new(versions, version_json(method->versions[i]));
    put(object, "versions", versions);
    if (method->traps_known)
        put_traps(object, method);
    put(object, "thresholds", thresholds_json(method->thresholds, method->threshold_count));
    return object;
}

static void write_json(struct invocation *call, const void *read)
{
    const struct jit_report *report = read;
    const struct jvmscope_compiler *compiler = report->compiler;
    struct json_stream *json = &call->json;
    stream_vm(call);
    stream_members(json, json_pack("{sb}", "enabled", compiler->enabled));
    stream_threads(json, compiler);
    stream_queues(json, compiler);
    stream_members(json, json_pack("{sososo}", "code_cache", spaces_json(compiler), "thresholds",
                                   thresholds_json(compiler->thresholds, compiler->threshold_count),
                                   "notes", json_texts(compiler->notes, compiler->note_count)));
    stream_open_array(json, "methods");
    for (size_t i = 0; report->methods && i < report->methods->count; i++)
        stream_element(json, method_json(report->methods->items[i]));
    stream_close(json);
}

const struct command jit_command = {
    .name = "jit",
    .operands = "[Class.method]",
    .most_operands = 1,
    .summary = "What is being compiled and what is queued; a method's tier and counters",
    .details =
        "Without a method: each compiler thread's work, the queues, the code cache's use and\n"
        "the thresholds. With one: its tier, its counters beside the thresholds, its\n"
        "compiled versions, and why and where it was deoptimized. Add a descriptor, as in\n"
        "'pkg.Class.method(I)V', to choose among overloads.",
    .read = read_jit,
    .write_text = write_jit_text,
    .write_json = write_json,
};
