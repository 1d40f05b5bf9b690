/* A frame's accessors. None of them reads the target's memory. */
#include "analysis/code/code_comments.h"
#include "api/api.h"
#include "api/log.h"
#include "java/strings.h"

_Static_assert((int)JVMSCOPE_FRAME_NATIVE_METHOD == (int)FRAME_NATIVE_METHOD,
               "the order is the same");

/* What the files say about a native pc. Most threads wait at the same few. */
struct native_site {
    const char *function, *title;
    const struct module *module;
    addr_t pc;                         /* to look up; 0 unless the frame is native */
    const struct logged_place *logged; /* instead of that */
};

static const char *make_title(struct arena *arena, const char *name, addr_t pc)
{
    return name ? escape_text(arena, name, ESCAPE_CONTROLS) : arena_format(arena, ADDR_FORMAT, pc);
}

static const struct native_site none = {0};

static const struct native_site *logged_site(jvmscope_session *session, const struct frame *frame)
{
    struct native_site *site = map_get(&session->moment.native_sites, (uintptr_t)frame);
    if (site)
        return site;
    API_GUARD(session, NULL, &none);
    struct arena *arena = api_arena(session);
    const struct logged_place *place = api_logged_place(session, frame);
    struct module module = {.name = place->module, .path = place->module};
    site = ARENA_NEW(arena, struct native_site);
    *site = (struct native_site){.function = place->function,
                                 .title = make_title(arena,
                                                     place->function
                                                         ?: frame->pc ? NULL
                                                                      : "??",
                                                     frame->pc),
                                 .module = place->module ? API_KEEP(session, module) : NULL,
                                 .logged = place};
    map_put(arena, &session->moment.native_sites, (uintptr_t)frame, site);
    return site;
}

static const struct native_site *native_site(const jvmscope_frame *handle)
{
    const struct frame *frame = api_frame(handle);
    if (frame->is_logged)
        return logged_site(handle->thread->session, frame);
    if (frame->kind != FRAME_NATIVE && frame->kind != FRAME_SIGNAL)
        return &none;

    /* A signal handler returns to the first instruction of a function that nothing called. */
    addr_t pc = frame->kind == FRAME_SIGNAL ? frame->pc : frame_lookup_pc(frame);
    uint64_t key = pc << 1 | (pc == frame->pc);
    jvmscope_session *session = handle->thread->session;
    struct native_site *site = map_get(&session->moment.native_sites, key);
    if (site)
        return site;

    API_GUARD(session, NULL, &none);
    site = ARENA_NEW(api_arena(session), struct native_site);
    site->module = native_module_at(session->native, pc);
    struct native_symbol symbol;
    if (native_symbol_at(session->native, pc, &symbol))
        site->function = symbol.name;
    site->pc = pc;
    site->title = make_title(api_arena(session), site->function, frame->pc);
    map_put(api_arena(session), &session->moment.native_sites, key, site);
    return site;
}

/* Apart from the site, since a module's lines cost far more to load than its symbols. */
static struct source_line native_source(const jvmscope_frame *frame)
{
    struct source_line source = {0};
    const struct native_site *site = native_site(frame);
    addr_t pc = site->pc;
    if (site->logged)
        return (struct source_line){site->logged->file, site->logged->line};
    if (!pc)
        return source;
    API_GUARD(frame->thread->session, NULL, (struct source_line){0});
    native_line_at(frame->thread->session->native, pc, &source);
    return source;
}

static const char *cached_title(jvmscope_session *session, const struct java_method *method)
{
    const char *title = map_get(&session->moment.titles, method->address);
    if (!title) {
        API_GUARD(session, NULL, API_NO_TEXT);
        struct arena *arena = api_arena(session);
        title = escape_text(arena, method_title(arena, method), ESCAPE_CONTROLS);
        map_put(arena, &session->moment.titles, method->address, title);
    }
    return title;
}

const char *jvmscope_frame_title(const jvmscope_frame *frame)
{
    const struct frame *inner = api_frame(frame);
    jvmscope_session *session = frame->thread->session;
    if (inner->method)
        return cached_title(session, inner->method);
    const char *title = native_site(frame)->title;
    if (title)
        return title;
    API_GUARD(session, NULL, API_NO_TEXT);
    return make_title(api_arena(session), inner->stub_name, inner->pc);
}

const jvmscope_thread *jvmscope_frame_thread(const jvmscope_frame *frame)
{
    return frame->thread;
}

size_t jvmscope_frame_index(const jvmscope_frame *frame)
{
    return frame->index;
}

enum jvmscope_frame_kind jvmscope_frame_kind(const jvmscope_frame *frame)
{
    return (enum jvmscope_frame_kind)api_frame(frame)->kind;
}

const char *jvmscope_frame_kind_name(enum jvmscope_frame_kind kind)
{
    static const char *const names[] = {
        [JVMSCOPE_FRAME_NATIVE] = "native",
        [JVMSCOPE_FRAME_STUB] = "stub",
        [JVMSCOPE_FRAME_SIGNAL] = "signal",
        [JVMSCOPE_FRAME_INTERPRETED] = "interpreted",
        [JVMSCOPE_FRAME_COMPILED] = "compiled",
        [JVMSCOPE_FRAME_INLINED] = "inlined",
        [JVMSCOPE_FRAME_NATIVE_METHOD] = "native-method",
    };
    return (size_t)kind < COUNT_OF(names) ? names[kind] : NULL;
}

unsigned jvmscope_frame_flags(const jvmscope_frame *frame)
{
    const struct frame *inner = api_frame(frame);
    return (inner->method ? JVMSCOPE_FRAME_JAVA : 0) |
           (inner->method && inner->method->hidden ? JVMSCOPE_FRAME_HIDDEN : 0) |
           (inner->approximate ? JVMSCOPE_FRAME_APPROXIMATE : 0) |
           (inner->osr ? JVMSCOPE_FRAME_OSR : 0) |
           (inner->deoptimized ? JVMSCOPE_FRAME_DEOPTIMIZED : 0) |
           (inner->gap_follows ? JVMSCOPE_FRAME_GAP_FOLLOWS : 0) |
           (inner->interrupted ? JVMSCOPE_FRAME_INTERRUPTED : 0);
}

jvmscope_address jvmscope_frame_pc(const jvmscope_frame *frame)
{
    return api_frame(frame)->pc;
}

jvmscope_address jvmscope_frame_sp(const jvmscope_frame *frame)
{
    return api_frame(frame)->sp;
}

const char *jvmscope_frame_file(const jvmscope_frame *frame)
{
    const struct java_method *method = api_frame(frame)->method;
    return method ? method->holder->source_file : native_source(frame).file;
}

int jvmscope_frame_line(const jvmscope_frame *frame)
{
    return api_frame(frame)->method ? frame->line : native_source(frame).line;
}

const char *jvmscope_frame_function(const jvmscope_frame *frame)
{
    const char *function = native_site(frame)->function;
    return function ? function : api_frame(frame)->stub_name;
}

const char *jvmscope_frame_module(const jvmscope_frame *frame)
{
    const struct module *module = native_site(frame)->module;
    return module ? module->name : NULL;
}

const char *jvmscope_frame_module_path(const jvmscope_frame *frame)
{
    const struct module *module = native_site(frame)->module;
    return module ? module->path : NULL;
}

uint64_t jvmscope_frame_module_offset(const jvmscope_frame *frame)
{
    const struct native_site *site = native_site(frame);
    if (site->logged)
        return site->logged->offset;
    return site->module ? api_frame(frame)->pc - site->module->range.start : 0;
}

const char *jvmscope_frame_class(const jvmscope_frame *frame)
{
    const struct java_method *method = api_frame(frame)->method;
    return method ? method->holder->name : NULL;
}

const char *jvmscope_frame_method(const jvmscope_frame *frame)
{
    const struct java_method *method = api_frame(frame)->method;
    return method ? method->name : NULL;
}

const char *jvmscope_frame_descriptor(const jvmscope_frame *frame)
{
    const struct java_method *method = api_frame(frame)->method;
    return method ? method->descriptor : NULL;
}

int jvmscope_frame_bci(const jvmscope_frame *frame)
{
    return api_frame(frame)->bci;
}

const char *jvmscope_frame_tier(const jvmscope_frame *frame)
{
    return api_frame(frame)->tier;
}

const struct jvmscope_values *jvmscope_frame_locals(const jvmscope_frame *frame)
{
    return frame->locals;
}

const struct jvmscope_frame_locks *jvmscope_frame_locks(const jvmscope_frame *frame)
{
    return frame->locks;
}
