#include "analysis/values/expression.h"
#include "api/api.h"

enum { PRINTED_CHARACTERS = 1 << 20 };

static bool has_unreadable_part(const struct shown_value *value)
{
    for (uint32_t i = 0; i < value->member_count; i++)
        if (has_unreadable_part(&value->members[i]))
            return true;
    return value->status == VALUE_UNREADABLE;
}

const jvmscope_value *jvmscope_read_expression(jvmscope_session *session, const char *expression,
                                               const struct jvmscope_print_options *options,
                                               jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    struct jvmscope_print_options wanted;
    if (!api_options(&wanted, sizeof wanted, options, error) || !api_may_read_vm(session, error))
        return NULL;
    local_list locals = {0};
    if (wanted.frame && api_frame(wanted.frame)->method)
        locals = frame_locals(session->vm, wanted.frame->thread->thread, wanted.frame->index);

    struct typed_value result;
    struct error cause;
    if (!evaluate(session->vm, expression, wanted.frame ? &locals : NULL, &result, &cause))
        return api_error(error, &cause);
    struct show_limits limits = {
        .depth = wanted.depth,
        .first_element = wanted.first_element,
        .elements = wanted.max_elements ? wanted.max_elements : USUAL_ELEMENTS,
        .characters = wanted.max_characters ? wanted.max_characters : PRINTED_CHARACTERS,
    };
    struct shown_value shown =
        show_value_within(session->vm, result.descriptor, result.value, limits);
    shown.name = arena_string(api_arena(session), expression);
    const struct target_facts *facts = target_facts(session->target);
    if (facts->sparse && !facts->redaction && has_unreadable_part(&shown))
        warn(&session->warnings, "what is unreadable may have been left out of this capture; take "
                                 "one with a greater --depth, or with --heap");
    return api_value(session, shown);
}
