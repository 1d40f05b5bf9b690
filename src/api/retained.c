#include "analysis/heap/class_names.h"
#include "analysis/heap/instances.h"
#include "api/findings.h"
#include "findings/leaks.h"

enum { USUAL_HOLDERS = 10, USUAL_PATHS = 10, USUAL_OBJECTS = 100 };

static const struct jvmscope_step *wrap_step(jvmscope_session *session, const struct step *step)
{
    struct jvmscope_step report = {step->address, step->class_name, step->loader, step->detail,
                                   step->via,     step->repeats,    step->omitted};
    return API_KEEP(session, report);
}

static const struct jvmscope_path *wrap_path(jvmscope_session *session, const struct path *path)
{
    const struct jvmscope_step **steps =
        API_ITEMS(session, struct jvmscope_step, path->steps.count);
    for (size_t i = 0; i < path->steps.count; i++)
        steps[i] = wrap_step(session, &path->steps.items[i]);
    struct jvmscope_path report = {path->root_kind, path->root, path->steps.count, steps,
                                   path->count};
    return API_KEEP(session, report);
}

static const struct jvmscope_holder *wrap_holder(jvmscope_session *session,
                                                 const struct holder *holder)
{
    const struct jvmscope_held_class **classes =
        API_ITEMS(session, struct jvmscope_held_class, holder->holds.count);
    for (size_t i = 0; i < holder->holds.count; i++) {
        const struct held_class *held = &holder->holds.items[i];
        struct jvmscope_held_class item = {held->class_name, held->loader, held->amount.count,
                                           held->amount.bytes};
        classes[i] = API_KEEP(session, item);
    }
    const struct jvmscope_held_object **parts =
        API_ITEMS(session, struct jvmscope_held_object, holder->parts.count);
    for (size_t i = 0; i < holder->parts.count; i++) {
        const struct held_object *part = &holder->parts.items[i];
        struct jvmscope_held_object item = {wrap_step(session, &part->step), part->depth,
                                            part->bytes, part->retained.count,
                                            part->retained.bytes};
        parts[i] = API_KEEP(session, item);
    }
    struct jvmscope_holder report = {.name = holder->name,
                                     .object = wrap_step(session, &holder->object),
                                     .count = holder->own.count,
                                     .bytes = holder->own.bytes,
                                     .retained_count = holder->retained.count,
                                     .retained_bytes = holder->retained.bytes,
                                     .path = wrap_path(session, &holder->path),
                                     .class_count = holder->holds.count,
                                     .classes = classes,
                                     .part_count = holder->parts.count,
                                     .parts = parts};
    return API_KEEP(session, report);
}

/* ROOT_NODE for address 0. The caller closes the graph, whatever the result. */
static bool read_graph(jvmscope_session *session, struct heap_graph *graph,
                       struct graph_request request, addr_t object, node_t *node,
                       jvmscope_error *error)
{
    struct error cause;
    request.context = session;
    if (!graph_read(graph, session->vm, request, &cause))
        return api_error(error, &cause);
    *node = object ? number_at(&graph->numbering, object) : ROOT_NODE;
    return *node != LOST_NODE ||
           api_fail(error, ERROR_NOT_FOUND, "no %sobject of the heap starts at " ADDR_FORMAT "%s",
                    graph->survey.plan.traced ? "reachable " : "", object,
                    "; `jvmscope whatis` says what is there");
}

const struct jvmscope_retained *
jvmscope_read_retained(jvmscope_session *session, const struct jvmscope_retained_options *options,
                       jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    struct jvmscope_retained_options wanted;
    struct jvmscope_finding_options finding_options;
    if (!api_options(&wanted, sizeof wanted, options, error) ||
        !api_options(&finding_options, sizeof finding_options, wanted.findings, error) ||
        !api_may_read_vm(session, error))
        return NULL;
    bool judges = wanted.findings && !wanted.object;
    struct inquiry inquiry = {0};
    struct pressure pressure = {0};
    if (judges) {
        finding_options.area = NULL;
        inquiry = api_inquire(session, &finding_options, NULL);
        pressure = measure_pressure(&inquiry);
        inquiry.findings.count = inquiry.areas.count = 0;
    }
    struct heap_graph graph = {0};
    ON_OUT_OF_MEMORY(graph_close, &graph);
    struct graph_request request = {{wanted.progress, wanted.progress_context},
                                    .release = wanted.resume ? api_release : NULL};
    struct retention_request question = {.limit = wanted.limit ?: USUAL_HOLDERS,
                                         .depth = wanted.depth};
    if (!read_graph(session, &graph, request, wanted.object, &question.object, error)) {
        graph_close(&graph);
        return NULL;
    }
    struct retention found = find_holders(&graph, question);
    if (judges)
        judge_leaks(&inquiry, &pressure, &graph, &found);
    graph_close(&graph);

    const struct jvmscope_holder **items =
        API_ITEMS(session, struct jvmscope_holder, found.holders.count);
    for (size_t i = 0; i < found.holders.count; i++)
        items[i] = wrap_holder(session, &found.holders.items[i]);
    struct jvmscope_retained report = {.count = found.holders.count,
                                       .items = items,
                                       .reachable_count = found.reachable.count,
                                       .reachable_bytes = found.reachable.bytes,
                                       .soft_count = found.soft.count,
                                       .soft_bytes = found.soft.bytes,
                                       .skipped_bytes = graph.survey.skipped_bytes,
                                       .findings = judges ? api_findings(session, &inquiry) : NULL};
    return API_KEEP(session, report);
}

static struct merged_paths paths_to_class(struct heap_graph *graph, const bool *is_wanted,
                                          size_t limit)
{
    struct path_search search = path_search_open(graph);
    return merge_paths(&search, mark_instances(graph, is_wanted), limit);
}

const struct jvmscope_paths *jvmscope_read_paths(jvmscope_session *session,
                                                 const struct jvmscope_path_options *options,
                                                 jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    struct jvmscope_path_options wanted;
    if (!api_options(&wanted, sizeof wanted, options, error) || !api_may_read_vm(session, error))
        return NULL;
    if (!wanted.object == !wanted.class_name)
        return api_fail(error, ERROR_USAGE, "paths lead to an object or to a class; give just one");
    struct error cause;
    const bool *is_wanted = NULL;
    if (wanted.class_name && !(is_wanted = classes_named(session->vm, wanted.class_name, &cause)))
        return api_error(error, &cause);
    struct heap_graph graph = {0};
    ON_OUT_OF_MEMORY(graph_close, &graph);
    struct graph_request request = {{wanted.progress, wanted.progress_context},
                                    .release = wanted.resume ? api_release : NULL};
    node_t node = ROOT_NODE;
    bool has_graph = read_graph(session, &graph, request, wanted.object, &node, error);
    struct merged_paths found = {0};
    if (has_graph && is_wanted) {
        found = paths_to_class(&graph, is_wanted, wanted.limit ?: USUAL_PATHS);
    } else if (has_graph) {
        found.paths = paths_to(&graph, node, wanted.limit ?: USUAL_PATHS);
        found.count = found.paths.count != 0;
    }
    graph_close(&graph);

    const struct jvmscope_path **items =
        API_ITEMS(session, struct jvmscope_path, found.paths.count);
    for (size_t i = 0; i < found.paths.count; i++)
        items[i] = wrap_path(session, &found.paths.items[i]);
    struct jvmscope_paths report = {found.paths.count, items, found.count,
                                    graph.survey.skipped_bytes};
    return has_graph ? API_KEEP(session, report) : NULL;
}

const struct jvmscope_objects *jvmscope_read_objects(jvmscope_session *session,
                                                     const char *class_name,
                                                     const struct jvmscope_object_options *options,
                                                     jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    struct jvmscope_object_options wanted;
    if (!api_options(&wanted, sizeof wanted, options, error) || !api_may_read_vm(session, error))
        return NULL;
    struct vm *vm = session->vm;
    struct error cause;
    struct heap_graph graph = {0};
    ON_OUT_OF_MEMORY(graph_close, &graph);
    struct graph_request request = {.progress = {wanted.progress, wanted.progress_context}};
    const bool *is_wanted = classes_named(vm, class_name, &cause);
    bool opened = is_wanted && (wanted.reachable_only
                                    ? graph_read(&graph, vm, request, &cause)
                                    : survey_open(&graph.survey, vm, request.progress, &cause));
    size_t limit = wanted.limit ?: USUAL_OBJECTS;
    struct instances found = {0};
    if (opened)
        found = wanted.reachable_only ? reachable_instances(&graph, is_wanted, limit)
                                      : walk_instances(&graph.survey, is_wanted, limit);
    graph_close(&graph);
    if (!opened)
        return api_error(error, &cause);

    const jvmscope_value **items = API_ITEMS(session, jvmscope_value, found.first.count);
    const char **loaders = API_ITEMS(session, char, found.first.count);
    struct show_limits limits = {.depth = wanted.depth,
                                 .elements = USUAL_ELEMENTS,
                                 .characters = USUAL_CHARACTERS,
                                 .view = (enum view)wanted.view};
    for (size_t i = 0; i < found.first.count; i++) {
        addr_t object = found.first.items[i];
        const struct java_class *class = object_class(vm, object);
        items[i] = api_value(session, show_value_within(vm, NULL, live_reference(object), limits));
        loaders[i] = class ? telling_loader(vm, class) : NULL;
    }
    struct jvmscope_objects report = {.count = found.first.count,
                                      .items = items,
                                      .loaders = loaders,
                                      .total_count = found.count,
                                      .total_bytes = found.bytes,
                                      .skipped_bytes = graph.survey.skipped_bytes,
                                      .reachable_only =
                                          wanted.reachable_only || graph.survey.plan.traced};
    return API_KEEP(session, report);
}
