#include "analysis/values/expression.h"
#include "analysis/values/native_values.h"
#include "api/api.h"

enum { PRINTED_CHARACTERS = 1 << 20 };

_Static_assert((int)JVMSCOPE_VIEW_BOTH == (int)VIEW_BOTH, "the order is the same");

static bool has_unreadable_part(const struct shown_value *value)
{
    for (uint32_t i = 0; i < value->member_count; i++)
        if (has_unreadable_part(&value->members[i]))
            return true;
    return value->status == VALUE_UNREADABLE;
}

static struct show_limits limits_of(const struct jvmscope_print_options *wanted)
{
    return (struct show_limits){.depth = wanted->depth,
                                .first_element = wanted->first_element,
                                .elements = wanted->max_elements ?: USUAL_ELEMENTS,
                                .characters = wanted->max_characters ?: PRINTED_CHARACTERS,
                                .view = (enum view)wanted->view};
}

static const jvmscope_value *show_result(jvmscope_session *session, const char *name,
                                         struct typed_value result, struct show_limits limits)
{
    struct shown_value shown =
        result.native.type
            ? show_native_value(result.native, limits)
            : show_value_within(session->vm, result.descriptor, result.value, limits);
    shown.name = name;
    const struct target_facts *facts = target_facts(session->target);
    if (facts->sparse && !facts->redaction && has_unreadable_part(&shown))
        warn(&session->warnings, "what is unreadable may have been left out of this capture; take "
                                 "one with a greater --depth, or with --heap");
    return api_value(session, shown);
}

static const thread_list *threads_of(void *session)
{
    return api_threads(session, false);
}

const jvmscope_value *jvmscope_read_expression(jvmscope_session *session, const char *expression,
                                               const struct jvmscope_print_options *options,
                                               jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    struct jvmscope_print_options wanted;
    if (!api_options(&wanted, sizeof wanted, options, error) || !api_may_read_vm(session, error))
        return NULL;
    const jvmscope_frame *frame = wanted.frame;
    local_list locals = {0};
    struct expression_scope scope = {frame ? &locals : NULL, NULL, threads_of, session};
    if (frame && api_frame(frame)->method)
        locals = frame_locals(session->vm, frame->thread->thread, frame->index);
    else if (frame && api_frame(frame)->kind == FRAME_NATIVE &&
             !target_facts(session->target)->redaction)
        scope.native = read_native_frame(session->vm, frame->thread->thread, frame->index);

    struct typed_value result;
    struct error cause;
    if (!evaluate(session->vm, expression, scope, &result, &cause))
        return api_error(error, &cause);
    return show_result(session, arena_string(api_arena(session), expression), result,
                       limits_of(&wanted));
}

const jvmscope_value *jvmscope_read_members(const jvmscope_value *value,
                                            const struct jvmscope_print_options *options,
                                            jvmscope_error *error)
{
    jvmscope_session *session = value->session;
    API_GUARD(session, error, NULL);
    struct jvmscope_print_options wanted;
    if (!api_options(&wanted, sizeof wanted, options, error) || !api_may_read_vm(session, error))
        return NULL;
    const struct shown_value *shown = value->shown;
    if (!shown->native && !shown->object)
        return value;
    struct typed_value whole = {.value = live_reference(shown->object)};
    if (shown->native)
        whole.native = *shown->native;
    return show_result(session, shown->name, whole, limits_of(&wanted));
}
