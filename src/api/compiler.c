#include "analysis/code/bytecode_listing.h"
#include "analysis/code/code_comments.h"
#include "analysis/code/find_code.h"
#include "api/api.h"
#include "java/strings.h"

#include <stdlib.h>

static const char *title_of(struct vm *vm, const struct java_method *method)
{
    return escape_text(&vm->arena, method_title(&vm->arena, method), ESCAPE_CONTROLS);
}

/* `thread` is NULL for a method that is queued. */
static const struct jvmscope_compilation *describe(jvmscope_session *session,
                                                   const struct vm_thread *thread,
                                                   const struct vm_compilation *compilation)
{
    const struct java_method *method = compilation->method;
    int32_t bci = compilation->osr_bci == NO_BCI ? 0 : compilation->osr_bci;
    struct jvmscope_compilation report = {.thread_name = thread ? thread->name : NULL,
                                          .tid = thread ? thread->tid : 0,
                                          .class_name = method->holder->name,
                                          .method = method->name,
                                          .descriptor = method->descriptor,
                                          .title = title_of(session->vm, method),
                                          .tier = compilation->tier,
                                          .osr_bci = compilation->osr_bci,
                                          .file = method->holder->source_file,
                                          .line = vm_line(session->vm, method, bci),
                                          .level = compilation->level,
                                          .id = compilation->id};
    report.mapped = api_mapped_line(session->vm, method, report.line);
    return API_KEEP(session, report);
}

static const struct jvmscope_compilation *work_of(jvmscope_session *session,
                                                  const struct vm_thread *thread)
{
    struct vm_compilation compilation;
    return session->vm->ops->code.compiling(session->vm, thread, &compilation)
               ? describe(session, thread, &compilation)
               : NULL;
}

/* With its records gone, a compiler would seem to be idle or absent. */
static bool may_read_compiler(jvmscope_session *session, jvmscope_error *error)
{
    if (target_facts(session->target)->redaction)
        return api_fail(error, ERROR_UNREADABLE, "the compiler's records are %s; %s",
                        target_absence(session->target),
                        target_remedy_for_absence(session->target));
    return api_may_read_vm(session, error);
}

const struct jvmscope_compilations *jvmscope_read_compilations(jvmscope_session *session,
                                                               jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    if (!may_read_compiler(session, error))
        return NULL;
    LIST(const struct jvmscope_compilation *) items = {0};
    LIST_EACH (thread, api_thread_records(session)) {
        const struct jvmscope_compilation *work = work_of(session, thread);
        if (work)
            LIST_ADD(api_arena(session), &items, work);
    }
    struct jvmscope_compilations report = {items.count, items.items};
    return API_KEEP(session, report);
}

/* A thread that is compiling counts, even if the VM's list of such threads cannot be read. */
static void add_threads(jvmscope_session *session, const struct compiler_state *state,
                        struct jvmscope_compiler *report)
{
    SCRATCH_ARENA(scratch);
    struct map own = {0};
    LIST_EACH (address, &state->threads)
        map_put(&scratch, &own, *address, address);
    LIST(const struct jvmscope_compiler_thread *) items = {0};
    LIST_EACH (thread, api_thread_records(session)) {
        struct jvmscope_compiler_thread item = {thread->name, thread->tid,
                                                work_of(session, thread)};
        if (item.compilation || map_get(&own, thread->address))
            LIST_ADD(api_arena(session), &items, API_KEEP(session, item));
    }
    report->thread_count = items.count;
    report->threads = items.items;
}

static void add_queues(jvmscope_session *session, const struct compiler_state *state,
                       struct jvmscope_compiler *report)
{
    const struct jvmscope_compile_queue **queues =
        API_ITEMS(session, struct jvmscope_compile_queue, state->queues.count);
    LIST_EACH (queue, &state->queues) {
        const struct jvmscope_compilation **tasks =
            API_ITEMS(session, struct jvmscope_compilation, queue->tasks.count);
        struct jvmscope_compile_queue item = {.name = queue->name, .items = tasks};
        LIST_EACH (task, &queue->tasks)
            tasks[item.count++] = describe(session, NULL, task);
        queues[report->queue_count++] = API_KEEP(session, item);
    }
    report->queues = queues;
}

static void add_spaces(jvmscope_session *session, const struct compiler_state *state,
                       struct jvmscope_compiler *report)
{
    const struct jvmscope_code_space **spaces =
        API_ITEMS(session, struct jvmscope_code_space, state->spaces.count);
    LIST_EACH (space, &state->spaces) {
        struct jvmscope_code_space item = {.name = space->name,
                                           .start = space->range.start,
                                           .size = (int64_t)(space->range.end - space->range.start),
                                           .committed = space->committed,
                                           .used = space->used,
                                           .peak = space->peak,
                                           .blobs = space->blobs,
                                           .methods = space->methods,
                                           .times_full = space->times_full};
        spaces[report->space_count++] = API_KEEP(session, item);
    }
    report->spaces = spaces;
}

static int64_t count_for(const struct compile_threshold *threshold,
                         const struct method_state *method)
{
    const struct method_counts *counts = threshold->profiled ? &method->profiled : &method->total;
    if (counts->invocations == NOT_RECORDED || !(threshold->invocations || threshold->backedges))
        return NOT_RECORDED;
    return (threshold->invocations ? counts->invocations : 0) +
           (threshold->backedges ? counts->backedges : 0);
}

static const struct jvmscope_threshold *const *thresholds_for(jvmscope_session *session,
                                                              const struct compiler_state *state,
                                                              const struct method_state *method)
{
    LIST(const struct jvmscope_threshold *) items = {0};
    LIST_EACH (threshold, &state->thresholds) {
        struct jvmscope_threshold item = {threshold->name, threshold->value, threshold->meaning,
                                          count_for(threshold, method)};
        LIST_ADD(api_arena(session), &items, API_KEEP(session, item));
    }
    return items.items;
}

const struct jvmscope_compiler *jvmscope_read_compiler(jvmscope_session *session,
                                                       jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    if (!may_read_compiler(session, error))
        return NULL;
    struct compiler_state state = {0};
    struct method_state no_method = method_state_unknown();
    session->vm->ops->code.compiler_state(session->vm, &state);
    struct jvmscope_compiler report = {.enabled = state.enabled,
                                       .threshold_count = state.thresholds.count,
                                       .thresholds = thresholds_for(session, &state, &no_method),
                                       .note_count = state.notes.count,
                                       .notes = state.notes.items};
    add_threads(session, &state, &report);
    add_queues(session, &state, &report);
    add_spaces(session, &state, &report);
    return API_KEEP(session, report);
}

static int by_age(const void *a, const void *b)
{
    const struct code_blob *x = *(const struct code_blob *const *)a;
    const struct code_blob *y = *(const struct code_blob *const *)b;
    if (x->id != y->id)
        return x->id < y->id ? -1 : 1;
    return (x->ranges[0].start > y->ranges[0].start) - (x->ranges[0].start < y->ranges[0].start);
}

static void add_versions(jvmscope_session *session, const struct java_method *method,
                         const struct code_blob *current, struct jvmscope_method_status *report)
{
    code_blob_list blobs = vm_compiled_versions(session->vm, method);
    if (blobs.count)
        qsort((void *)blobs.items, blobs.count, sizeof(const void *), by_age);
    const struct jvmscope_compiled_version **versions =
        API_ITEMS(session, struct jvmscope_compiled_version, blobs.count);
    LIST_EACH (blob, &blobs) {
        const struct range *ranges = (*blob)->ranges;
        struct jvmscope_compiled_version item = {
            .tier = (*blob)->tier,
            .level = (*blob)->level,
            .id = (*blob)->id,
            .state = (*blob)->state,
            .osr_bci = (*blob)->osr_bci,
            .current = *blob == current,
            .start = ranges[0].start,
            .size = (int64_t)(ranges[0].end - ranges[0].start + ranges[1].end - ranges[1].start)};
        versions[report->version_count++] = API_KEEP(session, item);
    }
    report->versions = versions;
}

static int by_bci(const void *a, const void *b)
{
    return ((const struct trap_site *)a)->bci - ((const struct trap_site *)b)->bci;
}

static void add_traps(jvmscope_session *session, const struct java_method *method,
                      struct method_state *state, struct jvmscope_method_status *report)
{
    struct vm *vm = session->vm;
    /* An earlier release's capture has the counters alone, and is whole. */
    if (state->traps_unreadable && !target_facts(vm->target)->sparse)
        warn(vm->warnings, "the traps of %s.%s cannot be read", method->holder->name, method->name);
    report->traps_known = state->keeps_traps && !state->traps_unreadable;
    if (!report->traps_known)
        return;
    const struct jvmscope_trap_total **totals =
        API_ITEMS(session, struct jvmscope_trap_total, state->trap_totals.count);
    LIST_EACH (total, &state->trap_totals) {
        struct jvmscope_trap_total item = {total->reason, total->count, total->saturated};
        totals[report->trap_count++] = API_KEEP(session, item);
    }
    report->traps = totals;

    if (state->trap_sites.count)
        qsort(state->trap_sites.items, state->trap_sites.count, sizeof(struct trap_site), by_bci);
    const struct jvmscope_trap_site **sites =
        API_ITEMS(session, struct jvmscope_trap_site, state->trap_sites.count);
    LIST_EACH (site, &state->trap_sites) {
        struct jvmscope_trap_site item = {.bci = site->bci,
                                          .line = vm_line(vm, method, site->bci),
                                          .bytecode = bytecode_text(vm, method, site->bci),
                                          .reason_count = site->reasons.count,
                                          .reasons = site->reasons.items,
                                          .recompiled = site->recompiled};
        sites[report->trap_site_count++] = API_KEEP(session, item);
    }
    report->trap_sites = sites;
}

static const char *tier_of(const struct java_method *method, const struct method_state *state)
{
    if (method->access & ACCESS_NATIVE)
        return "native";
    return state->code ? state->code->tier : "interpreted";
}

/* OpenJ9 marks a queued method only before its first compilation. */
static bool is_in_a_queue(const struct compiler_state *compiler, const struct java_method *method)
{
    LIST_EACH (queue, &compiler->queues)
        LIST_EACH (task, &queue->tasks)
            if (task->method == method)
                return true;
    return false;
}

static const struct jvmscope_method_status *status_of(jvmscope_session *session,
                                                      const struct compiler_state *compiler,
                                                      const struct java_method *method)
{
    struct vm *vm = session->vm;
    struct method_state state = method_state_unknown();
    bool readable = vm->ops->code.method_state(vm, method, &state);
    if (!readable) {
        state = method_state_unknown();
        warn_partial(vm->warnings, "the tier and counters of %s.%s cannot be read",
                     method->holder->name, method->name);
    }
    struct jvmscope_method_status report = {
        .class_name = method->holder->name,
        .method = method->name,
        .descriptor = method->descriptor,
        .title = title_of(vm, method),
        .tier = readable ? tier_of(method, &state) : NULL,
        .level = state.level,
        .invocations = state.total.invocations,
        .backedges = state.total.backedges,
        .profiled_invocations = state.profiled.invocations,
        .profiled_backedges = state.profiled.backedges,
        .saturated = state.saturated,
        .countdown = state.countdown,
        .deoptimizations = state.deoptimizations,
        .queued = state.queued || is_in_a_queue(compiler, method),
        .refusal_count = state.refused_by.count,
        .refused_by = state.refused_by.items,
        .threshold_count = compiler->thresholds.count,
        .thresholds = thresholds_for(session, compiler, &state)};
    add_versions(session, method, state.code, &report);
    add_traps(session, method, &state, &report);
    return API_KEEP(session, report);
}

const struct jvmscope_method_statuses *
jvmscope_read_method_statuses(jvmscope_session *session, const char *name, jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    if (!may_read_compiler(session, error))
        return NULL;
    struct vm *vm = session->vm;
    method_list methods = {0};
    struct error cause;
    if (!find_methods_named(vm, name, &methods, &cause))
        return api_error(error, &cause);
    struct compiler_state compiler = {0};
    vm->ops->code.compiler_state(vm, &compiler);
    const struct jvmscope_method_status **items =
        API_ITEMS(session, struct jvmscope_method_status, methods.count);
    struct jvmscope_method_statuses report = {.items = items};
    LIST_EACH (method, &methods)
        items[report.count++] = status_of(session, &compiler, *method);
    return API_KEEP(session, report);
}
