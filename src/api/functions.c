/* The C functions that are active in a native frame, and their variables. */
#include "analysis/values/native_values.h"
#include "api/api.h"
#include "target/redaction.h"

static bool is_plain_native(const jvmscope_frame *frame)
{
    return api_frame(frame)->kind == FRAME_NATIVE && !api_frame(frame)->is_logged;
}

bool jvmscope_read_native_frame(const jvmscope_frame *frame, jvmscope_error *error)
{
    jvmscope_session *session = frame->thread->session;
    API_GUARD(session, error, false);
    if (!api_may_read(session, error))
        return false;
    if (is_plain_native(frame)) {
        keep_native_frame(session->vm, api_frame(frame));
        frame->thread->frames[frame->index].wants_variables = true;
    }
    return true;
}

static const struct jvmscope_values *wrap_variables(jvmscope_session *session,
                                                    const native_value_list *variables)
{
    struct show_limits limits = {.elements = USUAL_ELEMENTS, .characters = USUAL_CHARACTERS};
    const jvmscope_value **items = API_ITEMS(session, jvmscope_value, variables->count);
    for (size_t i = 0; i < variables->count; i++)
        items[i] = api_value(session, show_native_value(variables->items[i], limits));
    struct jvmscope_values values = {variables->count, items};
    return API_KEEP(session, values);
}

static struct jvmscope_functions describe(const jvmscope_frame *frame)
{
    jvmscope_session *session = frame->thread->session;
    addr_t pc = frame_lookup_pc(api_frame(frame));
    inlined_function_list inlined = native_inlined_at(session->native, pc);
    size_t count = inlined.count + 1;
    const struct jvmscope_function **items = API_ITEMS(session, struct jvmscope_function, count);
    struct jvmscope_functions report = {count, items, NULL};
    const struct native_frame *native = NULL;
    if (frame->wants_variables && target_is_redacted(session->target)) {
        report.no_locals_because = VARIABLES_LEFT_OUT;
    } else if (frame->wants_variables) {
        native = read_native_frame(session->vm, frame->thread->thread, frame->index);
        report.no_locals_because = native->site->lack
                                       ?: native->site->functions.count == count
                                          ? NULL
                                          : NO_DEBUG_INFORMATION;
    }
    for (size_t i = 0; i < count; i++) {
        struct inlined_function place =
            i < inlined.count ? inlined.items[i] : (struct inlined_function){0};
        if (i == inlined.count)
            native_line_at(session->native, pc, &place.source);
        struct jvmscope_function function = {place.name, place.source.file, place.source.line,
                                             NULL};
        if (native && !report.no_locals_because)
            function.locals = wrap_variables(session, &native->variables[i]);
        items[i] = API_KEEP(session, function);
    }
    return report;
}

const struct jvmscope_functions *jvmscope_frame_functions(const jvmscope_frame *frame)
{
    static const struct jvmscope_functions none = {0};
    if (!is_plain_native(frame))
        return &none;
    jvmscope_session *session = frame->thread->session;
    struct map *known = &session->moment.functions[frame->wants_variables];
    uint64_t key = frame->wants_variables ? (uintptr_t)frame : frame_lookup_pc(api_frame(frame));
    const struct jvmscope_functions *kept = map_get(known, key);
    if (kept)
        return kept;
    API_GUARD(session, NULL, &none);
    struct jvmscope_functions report = describe(frame);
    kept = API_KEEP(session, report);
    map_put(api_arena(session), known, key, kept);
    return kept;
}
