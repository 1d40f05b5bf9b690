#include "api/api.h"

_Static_assert((int)JVMSCOPE_ADDRESS_NATIVE == (int)ADDRESS_NATIVE, "the order is the same");

struct jvmscope_explanation {
    jvmscope_session *session;
    struct explanation inner;
    const jvmscope_thread *thread;
};

const jvmscope_explanation *api_explanation(jvmscope_session *session,
                                            struct explanation explanation)
{
    jvmscope_explanation handle = {.session = session, .inner = explanation};
    if (explanation.thread)
        handle.thread = api_thread(session, explanation.thread);
    return API_KEEP(session, handle);
}

/* What tells an object or a piece of code is its header, which lies before the address. */
static bool may_be_left_out(struct vm *vm, addr_t address)
{
    const struct target_facts *facts = target_facts(vm->target);
    const struct mapping *mapping = target_mapping_at(vm->target, address);
    uint8_t byte;
    if (!mapping || !mapping->readable || !(facts->sparse || facts->missing_bytes))
        return false;
    return !target_read(vm->target, address, &byte, 1) ||
           (facts->sparse && (mapping->executable || vm->ops->objects.in_heap(vm, address)));
}

const jvmscope_explanation *jvmscope_read_explanation(jvmscope_session *session,
                                                      jvmscope_address address,
                                                      jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    if (!api_may_read(session, error))
        return NULL;
    struct explanation it = explain_word(session->vm, api_threads(session, false), address);
    add_jni_meaning(session->vm, &it);
    if (it.kind == ADDRESS_UNKNOWN && may_be_left_out(session->vm, address))
        warn_partial(&session->warnings, "what is at " ADDR_FORMAT " was left out of %s; %s",
                     address, target_facts(session->target)->name,
                     target_remedy_for_absence(session->target));
    return api_explanation(session, it);
}

jvmscope_address jvmscope_explanation_address(const jvmscope_explanation *explanation)
{
    return explanation->inner.address;
}

enum jvmscope_address_kind jvmscope_explanation_kind(const jvmscope_explanation *explanation)
{
    return (enum jvmscope_address_kind)explanation->inner.kind;
}

const char *jvmscope_address_kind_name(enum jvmscope_address_kind kind)
{
    static const char *const names[] = {
        [JVMSCOPE_ADDRESS_UNKNOWN] = "unknown", [JVMSCOPE_ADDRESS_OBJECT] = "object",
        [JVMSCOPE_ADDRESS_CODE] = "code",       [JVMSCOPE_ADDRESS_STUB] = "stub",
        [JVMSCOPE_ADDRESS_STACK] = "stack",     [JVMSCOPE_ADDRESS_CLASS] = "class",
        [JVMSCOPE_ADDRESS_METHOD] = "method",   [JVMSCOPE_ADDRESS_NATIVE] = "native",
    };
    return (size_t)kind < COUNT_OF(names) ? names[kind] : NULL;
}

const char *jvmscope_explanation_text(const jvmscope_explanation *explanation)
{
    API_GUARD(explanation->session, NULL, API_NO_TEXT);
    return explanation_text(explanation->session->vm, &explanation->inner);
}

jvmscope_address jvmscope_explanation_start(const jvmscope_explanation *explanation)
{
    return explanation->inner.start;
}

const char *jvmscope_explanation_class(const jvmscope_explanation *explanation)
{
    return explanation->inner.class ? explanation->inner.class->name : NULL;
}

const char *jvmscope_explanation_method(const jvmscope_explanation *explanation)
{
    return explanation->inner.method ? explanation->inner.method->name : NULL;
}

const char *jvmscope_explanation_descriptor(const jvmscope_explanation *explanation)
{
    return explanation->inner.method ? explanation->inner.method->descriptor : NULL;
}

const char *jvmscope_explanation_symbol(const jvmscope_explanation *explanation)
{
    API_GUARD(explanation->session, NULL, NULL);
    struct native_symbol symbol;
    bool found = explanation->inner.module && native_symbol_at(explanation->session->native,
                                                               explanation->inner.address, &symbol);
    return found ? symbol.name : NULL;
}

const char *jvmscope_explanation_module(const jvmscope_explanation *explanation)
{
    return explanation->inner.module ? explanation->inner.module->name : NULL;
}

const jvmscope_thread *jvmscope_explanation_thread(const jvmscope_explanation *explanation)
{
    return explanation->thread;
}

const jvmscope_frame *jvmscope_explanation_frame(const jvmscope_explanation *explanation)
{
    const struct explanation *inner = &explanation->inner;
    return inner->frame ? &explanation->thread->frames[inner->frame - inner->thread->frames.items]
                        : NULL;
}
