/* The page of `why`. The findings choose what else is read, each part in a moment of its own. */
#include "page/sections.h"
#include "render/crash_screen.h"
#include "render/findings.h"
#include "render/render.h"
#include "render/vm_facts.h"

enum { RETAINED_LEVELS = 3, RETAINED_BRANCHES = 6 };
enum { COLLECTION_WAIT_MS = 500 }; /* a collection hides names and locks */

static bool has_finding(const struct jvmscope_findings *findings, const char *const *ids)
{
    for (; *ids; ids++)
        for (size_t i = 0; i < findings->count; i++)
            if (equals(findings->items[i]->id, *ids))
                return true;
    return false;
}

#define HAS_FINDING(findings, ...) has_finding((findings), (const char *[]){__VA_ARGS__, NULL})

/* Passes the report on, and says on the page why there is none. */
static const void *noted(struct page *page, const char *what, const void *report,
                         const jvmscope_error *error)
{
    if (!report)
        page_note(page, "%s could not be read%s%s", what, page->redacted ? "." : ": ",
                  page->redacted ? "" : error->message);
    return report;
}

const char *describe_target(struct page *page)
{
    const struct invocation *call = page->call;
    const char *kind = jvmscope_is_live(call->session)          ? "Process"
                       : jvmscope_is_log(call->session)         ? "Error log"
                       : jvmscope_target_capture(call->session) ? "Capture"
                                                                : "Core file";
    return arena_format(&page->arena, "%s %s, of %s %s", kind,
                        file_name_of(call->target ?: "in gdb"), jvmscope_vm_kind(call->session),
                        jvmscope_vm_version(call->session) ?: "of unknown version");
}

static void add_folded_screen(struct page *page, const char *title)
{
    page_add(page, "<details><summary>%s</summary>", title);
    page_add_screen(page, "screen");
    page_add(page, "</details>");
}

struct moment {
    const struct jvmscope_locks *locks;
    const struct jvmscope_groups *groups;
    const struct jvmscope_threads *logged;
    const void *crash_screen;
    bool has_facts;
    struct vm_facts facts;
    const struct jvmscope_settings *flags, *properties;
};

static void read_threads(struct page *page, struct moment *read)
{
    jvmscope_session *session = page->call->session;
    jvmscope_error error;
    if (jvmscope_is_log(session)) {
        read->logged = jvmscope_read_threads(session, NULL, NULL);
        return;
    }
    struct jvmscope_thread_options options = {.size = sizeof options, .unmounted = true};
    read->locks = noted(page, "The waits", jvmscope_read_locks(session, &error), &error);
    read->groups =
        noted(page, "The threads", jvmscope_read_groups(session, &options, &error), &error);
    /* What one thread of a group has locked is not true of the others. */
    for (size_t i = 0; read->groups && i < read->groups->count; i++)
        if (read->groups->items[i]->count == 1)
            read_thread_contents(read->groups->items[i]->first, false, NULL);
}

static void read_moment(struct page *page, struct moment *read)
{
    jvmscope_session *session = page->call->session;
    jvmscope_error error;
    struct jvmscope_pause_options pause = {.size = sizeof pause,
                                           .collection_wait_ms = COLLECTION_WAIT_MS};
    if (!noted(page, "The threads", jvmscope_pause_with(session, &pause, &error) ? page : NULL,
               &error))
        return;
    read_threads(page, read);
    const struct jvmscope_crash *crash = jvmscope_read_crash(session, NULL);
    struct crash_parts parts = {.locals = !page->redacted && !jvmscope_is_log(session),
                                .machine = !page->redacted};
    if (crash && crash->crashed)
        read->crash_screen =
            noted(page, "The crash", read_crash_parts(page->call, crash, parts, &error), &error);
    read->has_facts = read_vm_facts(session, &read->facts, &error);
    noted(page, "The VM's facts", read->has_facts ? page : NULL, &error);
    if (!page->redacted && !jvmscope_is_log(session)) {
        read->flags = jvmscope_read_flags(session, NULL);
        read->properties = jvmscope_read_properties(session, NULL);
    }
    jvmscope_resume(session);
}

static void add_vm(struct page *page, const struct moment *read)
{
    struct invocation *call = page->call;
    page_enter(page, SECTION_VM);
    write_vm_facts(call, &read->facts);
    page_add_screen(page, "prose");
    if (page->redacted)
        return;
    write_modules(call);
    add_folded_screen(page, "Files");
    if (read->properties && read->properties->count) {
        write_settings(&call->out, read->properties);
        add_folded_screen(page, "System properties");
    }
    if (read->flags && read->flags->count) {
        write_settings(&call->out, read->flags);
        add_folded_screen(page, "Flags");
    }
}

static void add_moment(struct page *page)
{
    struct moment read = {0};
    read_moment(page, &read);
    if (read.crash_screen) {
        page_enter(page, SECTION_CRASH);
        write_crash_screen(page->call, read.crash_screen);
        page_add_screen(page, "screen");
        page->sections[SECTION_WAITS].is_aside = !read.locks || !read.locks->deadlock_count;
        page->sections[SECTION_FLAME].is_aside = true;
    }
    if (read.locks)
        add_wait_graph(page, read.locks);
    if (read.groups) {
        add_merged_stacks(page, read.groups);
        add_threads(page, read.groups);
    }
    for (size_t i = 0; read.logged && i < read.logged->count; i++) {
        page_enter(page, SECTION_THREADS);
        write_thread(page->call, read.logged->items[i], false);
        page_add_screen(page, "screen");
    }
    if (read.has_facts)
        add_vm(page, &read);
    page_take_warnings(page);
}

static void read_and_add_memory(struct page *page)
{
    jvmscope_session *session = page->call->session;
    jvmscope_error error;
    const struct jvmscope_memory_use *use = jvmscope_pause_between_collections(session, &error)
                                                ? jvmscope_read_memory_use(session, NULL, &error)
                                                : NULL;
    jvmscope_resume(session);
    if (noted(page, "The memory", use, &error))
        add_memory(page, use);
    page_take_warnings(page);
}

static void read_and_add_retained(struct page *page)
{
    jvmscope_session *session = page->call->session;
    struct jvmscope_retained_options options = {.size = sizeof options,
                                                .limit = RETAINED_BRANCHES,
                                                .depth = RETAINED_LEVELS,
                                                .resume = true};
    jvmscope_error error;
    const struct jvmscope_retained *retained =
        jvmscope_pause_between_collections(session, &error)
            ? jvmscope_read_retained(session, &options, &error)
            : NULL;
    jvmscope_resume(session);
    if (noted(page, "The heap's holders", retained, &error))
        add_retained(page, retained);
    page_take_warnings(page);
}

void write_diagnosis_page(struct page *page, const void *report)
{
    const struct jvmscope_findings *findings = report;
    jvmscope_session *session = page->call->session;
    const char *verdict = verdict_without_problem(findings);
    page->title =
        arena_string(&page->arena, has_problem(findings) ? findings->items[0]->summary : verdict);
    page->subtitle = describe_target(page);
    page_enter(page, SECTION_FINDINGS);
    add_findings(page, findings, verdict);
    write_areas(page->call, findings);
    page_add_screen(page, "prose");
    page_take_warnings(page);

    bool heap_is_short =
        HAS_FINDING(findings, "heap-leak", "class-loader-leak", "gc-thrash", "java-out-of-memory");
    bool memory_is_short = HAS_FINDING(findings, "native-memory", "native-out-of-memory");
    bool is_live = jvmscope_is_live(session);
    add_moment(page);
    if (is_live && page->call->target)
        page_note(page, "What happened between the findings and the other parts, each of which "
                        "was read in a pause of its own.");
    if (jvmscope_is_log(session))
        return;
    if (heap_is_short) {
        read_and_add_retained(page);
        page->sections[SECTION_FLAME].is_aside = true;
    }
    page->sections[SECTION_MEMORY].is_aside = !memory_is_short;
    page->sections[SECTION_FLAME].is_aside |= memory_is_short;
    if (is_live && !memory_is_short && !heap_is_short)
        page_note(page, "The memory, since no finding is about it, and reading it takes a longer "
                        "pause. `jvmscope memory` shows it.");
    else if (jvmscope_target_capture(session))
        page_note(page, "The memory, which a capture does not hold.");
    else
        read_and_add_memory(page);
}
