#include "api/findings.h"

#include "base/text.h"
#include "findings/leaks.h"

/* A collection hides names and locks. A stall lasts longer than this, and most collections less. */
enum { COLLECTION_WAIT_MS = 500 };

static const char *shell_word(struct arena *arena, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@";
    if (*word == '-')
        word = arena_format(arena, "./%s", word);
    if (*word && !word[strspn(word, plain)])
        return word;
    struct text text = {.arena = arena};
    text_add_char(&text, '\'');
    for (; *word; word++)
        *word == '\'' ? text_add(&text, "'\\''") : text_add_char(&text, *word);
    text_add_char(&text, '\'');
    return text_string(&text);
}

static const struct jvmscope_texts *wrap_texts(jvmscope_session *session, const string_list *texts)
{
    struct jvmscope_texts report = {texts->count, texts->items};
    return API_KEEP(session, report);
}

static const struct jvmscope_finding *wrap_finding(jvmscope_session *session,
                                                   const struct finding *finding)
{
    string_list names = {0};
    LIST_EACH (thread, &finding->threads)
        LIST_ADD(api_arena(session), &names, (*thread)->name);
    struct jvmscope_finding report = {.id = finding->id,
                                      .problem = finding->severity == PROBLEM,
                                      .certain = finding->certain,
                                      .summary = finding->summary,
                                      .threads = wrap_texts(session, &names),
                                      .evidence = wrap_texts(session, &finding->evidence),
                                      .next = wrap_texts(session, &finding->next)};
    return API_KEEP(session, report);
}

struct inquiry api_inquire(jvmscope_session *session,
                           const struct jvmscope_finding_options *options, struct watch *watch)
{
    struct arena *arena = api_arena(session);
    const char *only = options->area ?: "";
    bool needs_waits = !session->log && !equals(only, "crash") && !equals(only, "native memory");
    struct lock_graph *bare = ARENA_NEW(arena, struct lock_graph);
    bare->threads = needs_waits ? NULL : api_threads(session, false);
    struct inquiry inquiry = {.vm = session->vm,
                              .log = session->log,
                              .graph = !needs_waits ? bare : session->moment.graph ?: read_graph_quickly(session->vm),
                              .only_area = options->area,
                              .watch = watch,
                              .program = options->program ?: "jvmscope",
                              .target =
                                  options->target ? shell_word(arena, options->target) : NULL};
    inquire(&inquiry);
    return inquiry;
}

const struct jvmscope_findings *api_findings(jvmscope_session *session,
                                             const struct inquiry *inquiry)
{
    const struct jvmscope_finding **items =
        API_ITEMS(session, struct jvmscope_finding, inquiry->findings.count);
    for (size_t i = 0; i < inquiry->findings.count; i++)
        items[i] = wrap_finding(session, &inquiry->findings.items[i]);
    const struct jvmscope_area **areas =
        API_ITEMS(session, struct jvmscope_area, inquiry->areas.count);
    for (size_t i = 0; i < inquiry->areas.count; i++) {
        struct jvmscope_area area = {inquiry->areas.items[i].name,
                                     inquiry->areas.items[i].unchecked_because};
        areas[i] = API_KEEP(session, area);
    }
    struct jvmscope_findings report = {inquiry->findings.count, items, inquiry->areas.count, areas};
    return API_KEEP(session, report);
}

bool api_release(void *context)
{
    jvmscope_session *session = context;
    bool runs =
        session->paused && jvmscope_is_live(session) && !target_facts(session->target)->in_debugger;
    if (runs)
        jvmscope_resume(session);
    return runs;
}

static const struct jvmscope_findings *look(jvmscope_session *session,
                                            const struct jvmscope_finding_options *options,
                                            struct watch *watch, bool may_resume)
{
    struct inquiry inquiry = api_inquire(session, options, watch);
    inquire_into_leaks(&inquiry, (struct graph_request){.release = may_resume ? api_release : NULL,
                                                        .context = session});
    return api_findings(session, &inquiry);
}

const struct jvmscope_findings *
jvmscope_read_findings(jvmscope_session *session, const struct jvmscope_finding_options *options,
                       jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    struct jvmscope_finding_options wanted;
    return api_options(&wanted, sizeof wanted, options, error) && api_may_answer(session, error)
               ? look(session, &wanted, NULL, false)
               : NULL;
}

static const struct jvmscope_findings *
pause_and_look(jvmscope_session *session, const struct jvmscope_finding_options *options,
               struct watch *watch, jvmscope_error *error)
{
    struct jvmscope_pause_options pause = {.size = sizeof pause,
                                           .collection_wait_ms = COLLECTION_WAIT_MS};
    const struct jvmscope_findings *findings =
        jvmscope_pause_with(session, &pause, error) && api_may_answer(session, error)
            ? look(session, options, watch, true)
            : NULL;
    jvmscope_resume(session);
    return findings;
}

const struct jvmscope_findings *jvmscope_investigate(jvmscope_session *session,
                                                     const struct jvmscope_finding_options *options,
                                                     jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    struct jvmscope_finding_options wanted;
    if (!api_options(&wanted, sizeof wanted, options, error))
        return NULL;
    jvmscope_resume(session);
    struct watch watch = {0};
    ON_OUT_OF_MEMORY(arena_clear, &watch.arena);
    const struct jvmscope_findings *findings =
        pause_and_look(session, &wanted, api_is_running(session) ? &watch : NULL, error);
    if (findings && watch.wanted) {
        keep_watch(&watch);
        findings = pause_and_look(session, &wanted, &watch, error);
    }
    arena_clear(&watch.arena);
    return findings;
}
