#include "analysis/code/code_comments.h"
#include "api/api.h"
#include "java/strings.h"

typedef LIST(const struct jvmscope_place *) place_list;

static void add_place(jvmscope_session *session, place_list *places, const char *title,
                      const char *file, int line, const struct jvmscope_mapped_line *mapped)
{
    struct arena *arena = api_arena(session);
    struct jvmscope_place place = {escape_text(arena, title, ESCAPE_CONTROLS), file, line, mapped};
    LIST_ADD(arena, places, API_KEEP(session, place));
}

static const struct jvmscope_places *keep_places(jvmscope_session *session, const place_list *list)
{
    struct jvmscope_places places = {list->count, list->items};
    return API_KEEP(session, places);
}

const struct jvmscope_places *jvmscope_frame_inlined_functions(const jvmscope_frame *frame)
{
    static const struct jvmscope_places none = {0};
    API_GUARD(frame->thread->session, NULL, &none);
    jvmscope_session *session = frame->thread->session;
    inlined_function_list functions = {0};
    if (api_frame(frame)->kind == FRAME_NATIVE)
        functions = native_inlined_at(session->native, frame_lookup_pc(api_frame(frame)));
    place_list places = {0};
    LIST_EACH (function, &functions)
        add_place(session, &places, function->name, function->source.file, function->source.line,
                  NULL);
    return keep_places(session, &places);
}

static void add_method(jvmscope_session *session, place_list *places,
                       const struct java_method *method, int line)
{
    struct arena *arena = api_arena(session);
    const struct java_class *class = method->holder;
    add_place(session, places, method_title(arena, method),
              api_source_name(arena, class->name, class->source_file), line,
              api_mapped_line(session->vm, method, line));
}

/* Compiled code records a position at the end of each call, so any other address is no call. */
static void add_levels(jvmscope_session *session, place_list *places, const struct code_blob *blob,
                       addr_t return_address)
{
    struct vm *vm = session->vm;
    code_position_list positions = {0};
    vm->ops->code.code_positions(vm, blob, &positions);
    LIST_EACH (position, &positions) {
        if (position->address != return_address)
            continue;
        LIST_EACH (level, &position->levels)
            add_method(session, places, level->method, vm_line(vm, level->method, level->bci));
        return;
    }
}

static enum jvmscope_call_site_kind describe(jvmscope_session *session, place_list *places,
                                             const struct code_blob *blob, addr_t return_address)
{
    if (blob->in_interpreter)
        return JVMSCOPE_CALL_SITE_INTERPRETER;
    if (!blob->method) {
        add_place(session, places, blob->name, NULL, 0, NULL);
        return JVMSCOPE_CALL_SITE_STUB;
    }
    if (blob->method->access & ACCESS_NATIVE) {
        add_method(session, places, blob->method, 0);
        return JVMSCOPE_CALL_SITE_NATIVE_METHOD;
    }
    add_levels(session, places, blob, return_address);
    return places->count ? JVMSCOPE_CALL_SITE_COMPILED : JVMSCOPE_CALL_SITE_UNKNOWN;
}

const struct jvmscope_call_site *jvmscope_read_call_site(jvmscope_session *session,
                                                         jvmscope_address return_address,
                                                         jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    if (!api_may_read(session, error))
        return NULL;
    const struct code_blob *blob = session->vm->ops->code.code_at(session->vm, return_address - 1);
    struct jvmscope_call_site site = {JVMSCOPE_CALL_SITE_UNKNOWN, NULL, NULL};
    place_list places = {0};
    if (blob)
        site.kind = describe(session, &places, blob, return_address);
    if (site.kind == JVMSCOPE_CALL_SITE_COMPILED)
        site.tier = blob->tier;
    site.places = keep_places(session, &places);
    return API_KEEP(session, site);
}
