/* Workers read each target once, and keep of it only the few texts that the answer needs. */
#include "cli/many_targets.h"

#include "base/list.h"
#include "base/worker.h"
#include "page/sections.h"
#include "render/findings.h"
#include "render/render.h"

#include <sched.h>
#include <stdatomic.h>

enum { MOST_WORKERS = 32, SHOWN_TARGETS = 3 };

struct entry {
    const char *target;
    const char *key; /* the fingerprint if it has one, and the first finding's id */
    const char *fingerprint;
    struct jvmscope_findings findings; /* its areas are only those that were not checked */
    const char *verdict;
    string_list warnings;
    bool unread, is_log, partial;
    size_t order, count; /* of its group, whose first target has that order */
    size_t group_order;
};

struct worker {
    struct work *work;
    struct arena arena;
    pthread_t thread;
    bool completed;
};

struct work {
    const struct invocation *call;
    struct jvmscope_open_options options;
    struct entry *entries;
    size_t count;
    atomic_size_t next;
    struct worker workers[MOST_WORKERS];
};

static const struct jvmscope_texts *copy_texts(struct arena *arena,
                                               const struct jvmscope_texts *texts)
{
    const char **items = ARENA_ARRAY(arena, const char *, texts->count);
    for (size_t i = 0; i < texts->count; i++)
        items[i] = arena_string(arena, texts->items[i]);
    struct jvmscope_texts copy = {texts->count, items};
    return arena_copy(arena, &copy, sizeof copy);
}

static struct jvmscope_findings copy_findings(struct arena *arena,
                                              const struct jvmscope_findings *findings)
{
    LIST(const struct jvmscope_finding *) items = {0};
    for (size_t i = 0; i < findings->count; i++) {
        struct jvmscope_finding copy = *findings->items[i];
        copy.id = arena_string(arena, copy.id);
        copy.summary = arena_string(arena, copy.summary);
        copy.threads = copy_texts(arena, copy.threads);
        copy.evidence = copy_texts(arena, copy.evidence);
        copy.next = copy_texts(arena, copy.next);
        LIST_ADD(arena, &items, arena_copy(arena, &copy, sizeof copy));
    }
    LIST(const struct jvmscope_area *) areas = {0};
    for (size_t i = 0; i < findings->area_count; i++) {
        const struct jvmscope_area *area = findings->areas[i];
        if (!area->unchecked_because)
            continue;
        struct jvmscope_area copy = {arena_string(arena, area->name),
                                     arena_string(arena, area->unchecked_because)};
        LIST_ADD(arena, &areas, arena_copy(arena, &copy, sizeof copy));
    }
    return (struct jvmscope_findings){items.count, items.items, areas.count, areas.items};
}

static void add_warning(struct arena *arena, struct entry *entry, const char *warning)
{
    LIST_ADD(arena, &entry->warnings, arena_format(arena, "%s: %s", entry->target, warning));
}

static bool investigate(struct worker *worker, jvmscope_session *session, struct entry *entry,
                        jvmscope_error *error)
{
    struct arena *arena = &worker->arena;
    struct jvmscope_finding_options options = finding_options(worker->work->call, NULL);
    options.target = entry->target;
    jvmscope_withhold_data(session, option_given(worker->work->call, "redact"));
    const struct jvmscope_findings *findings = jvmscope_investigate(session, &options, error);
    for (size_t i = 0; i < jvmscope_warning_count(session); i++)
        add_warning(arena, entry, jvmscope_warning(session, i));
    if (!findings)
        return false;
    entry->findings = copy_findings(arena, findings);
    entry->verdict = verdict_without_problem(findings);
    entry->is_log = jvmscope_is_log(session);
    entry->partial = !has_problem(&entry->findings) &&
                     (entry->findings.area_count || jvmscope_is_partial(session));
    /* Where the crash cannot be read, the findings have said so. */
    const struct jvmscope_crash *crash =
        jvmscope_is_live(session) ? NULL : jvmscope_read_crash(session, NULL);
    if (crash && crash->fingerprint)
        entry->fingerprint = arena_string(arena, crash->fingerprint);
    entry->key = arena_format(arena, "%s %s", entry->fingerprint ?: "",
                              entry->findings.count ? entry->findings.items[0]->id : "");
    if (!jvmscope_ran_out_of_memory(session))
        return jvmscope_check_files(session, error);
    snprintf(error->message, sizeof error->message, OUT_OF_MEMORY_TEXT);
    return false;
}

static void read_entry(struct worker *worker, struct entry *entry)
{
    jvmscope_error error;
    jvmscope_session *session =
        open_named_target(entry->target, TARGET_EITHER, &worker->work->options, &error);
    ON_OUT_OF_MEMORY(jvmscope_close, session);
    entry->unread = !session || !investigate(worker, session, entry, &error);
    if (entry->unread)
        entry->key = "";
    if (!session) /* this error names the target */
        LIST_ADD(&worker->arena, &entry->warnings, arena_string(&worker->arena, error.message));
    else if (entry->unread)
        add_warning(&worker->arena, entry, error.message);
    jvmscope_close(session);
}

static void read_entries(void *argument)
{
    struct worker *worker = argument;
    for (size_t i; (i = worker->work->next++) < worker->work->count;)
        read_entry(worker, &worker->work->entries[i]);
}

static void *be_worker(void *argument)
{
    struct worker *worker = argument;
    worker->completed = within_memory(read_entries, worker);
    return NULL;
}

static void read_all(struct work *work)
{
    cpu_set_t cpus;
    size_t wanted = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1;
    struct worker *workers = work->workers;
    for (size_t i = 0; i < MOST_WORKERS; i++)
        workers[i].work = work;
    size_t started = 1;
    while (started < min_u64(min_u64(wanted, work->count), MOST_WORKERS) &&
           start_worker(&workers[started].thread, be_worker, &workers[started]) == 0)
        started++;
    be_worker(workers);
    bool completed = workers->completed;
    while (--started) {
        pthread_join(workers[started].thread, NULL);
        completed &= workers[started].completed;
    }
    if (!completed)
        out_of_memory();
}

static int compare_numbers(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int by_key(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return strcmp(a->key, b->key) ?: compare_numbers(a->order, b->order);
}

static int by_group(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return (a->unread - b->unread) ?: compare_numbers(b->count, a->count)
               ?: compare_numbers(a->group_order, b->group_order) ?: compare_numbers(a->order, b->order);
}

static void sort_into_groups(struct entry *entries, size_t count)
{
    qsort(entries, count, sizeof *entries, by_key);
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1;
             end < count && !entries[start].unread && equals(entries[end].key, entries[start].key);)
            end++;
        for (size_t i = start; i < end; i++) {
            entries[i].count = end - start;
            entries[i].group_order = entries[start].order;
        }
    }
    qsort(entries, count, sizeof *entries, by_group);
}

/* An area that some of a group's targets left unchecked, all for one reason. */
struct gap {
    const struct jvmscope_area *area;
    string_list targets;
};

typedef LIST(struct gap) gap_list;

static void add_gap(struct arena *arena, gap_list *gaps, const struct jvmscope_area *area,
                    const char *target)
{
    size_t at = 0;
    while (at < gaps->count &&
           !(equals(gaps->items[at].area->name, area->name) &&
             equals(gaps->items[at].area->unchecked_because, area->unchecked_because)))
        at++;
    if (at == gaps->count)
        LIST_ADD(arena, gaps, (struct gap){.area = area});
    LIST_ADD(arena, &gaps->items[at].targets, target);
}

/* The text, as for one target, does not list what a log that explains its crash lacks. */
static gap_list gaps_of(struct arena *arena, const struct entry *group, bool all)
{
    gap_list gaps = {0};
    for (const struct entry *entry = group; entry < group + group->count; entry++)
        for (size_t i = 0; i < entry->findings.area_count; i++)
            if (all || !entry->is_log || !has_problem(&entry->findings))
                add_gap(arena, &gaps, entry->findings.areas[i], entry->target);
    return gaps;
}

static string_list targets_of(struct arena *arena, const struct entry *group)
{
    string_list targets = {0};
    for (size_t i = 0; i < group->count; i++)
        LIST_ADD(arena, &targets, group[i].target);
    return targets;
}

static void write_targets(struct output *out, string_list targets)
{
    for (size_t i = 0; i < min_u64(targets.count, SHOWN_TARGETS); i++) {
        out_plain(out, i ? ", " : "");
        out_text(out, targets.items[i]);
    }
    out_plain(out, targets.count > SHOWN_TARGETS ? ", ..." : "");
}

static void write_gaps(struct output *out, const struct entry *group)
{
    SCRATCH_ARENA(scratch);
    gap_list gaps = gaps_of(&scratch, group, false);
    LIST_EACH (gap, &gaps) {
        out_styled(out, STYLE_CAUTION, "Not checked");
        out_plain(out, " in ");
        write_targets(out, gap->targets);
        out_format(out, ": %s (", gap->area->name);
        out_text(out, gap->area->unchecked_because);
        out_format(out, ").\n%s", gap == gaps.items + gaps.count - 1 ? "\n" : "");
    }
}

static void write_group(struct output *out, const struct entry *group)
{
    SCRATCH_ARENA(scratch);
    out_style(out, STYLE_HEADING);
    out_format(out, "%zu target%s%s%s: ", group->count, group->count == 1 ? "" : "s",
               group->fingerprint ? " with fingerprint " : "", group->fingerprint ?: "");
    out_style(out, STYLE_NONE);
    write_targets(out, targets_of(&scratch, group));
    out_newline(out);
    if (!has_problem(&group->findings))
        out_format(out, "%s\n\n", group->verdict);
    write_findings(out, &group->findings, NULL);
    write_gaps(out, group);
}

static void write_groups_page(struct page *page, const void *all)
{
    const struct work *work = all;
    const struct entry *first = work->entries, *end = first + work->count;
    SCRATCH_ARENA(scratch);
    LIST(struct target_group) groups = {0};
    for (const struct entry *group = first; group < end && !group->unread; group += group->count)
        LIST_ADD(&scratch, &groups,
                 (struct target_group){group->fingerprint, group->verdict, &group->findings,
                                       targets_of(&scratch, group)});
    add_group_sizes(page, groups.items, groups.count, work->count);
    for (size_t i = 0; i < groups.count && add_target_group(page, groups.items, groups.count, i);
         first += groups.items[i++].targets.count) {
        write_gaps(&page->call->out, first);
        page_add_screen(page, "prose");
    }
    for (const struct entry *entry = work->entries; entry < end; entry++)
        LIST_EACH (warning, &entry->warnings)
            page_warn(page, *warning);
}

static void stream_group(struct json_stream *json, const struct entry *group)
{
    SCRATCH_ARENA(scratch);
    stream_open_object(json, NULL);
    stream_text(json, "fingerprint", group->fingerprint);
    stream_number(json, "count", group->count);
    stream_open_array(json, "targets");
    for (size_t i = 0; i < group->count; i++)
        stream_element(json, json_text(group[i].target));
    stream_close(json);
    stream_findings(json, &group->findings);
    stream_open_array(json, "not_checked");
    gap_list gaps = gaps_of(&scratch, group, true);
    LIST_EACH (gap, &gaps)
        stream_element(json, json_pack("{sssoso}", "area", gap->area->name, "reason",
                                       json_text(gap->area->unchecked_because), "targets",
                                       json_texts(gap->targets.items, gap->targets.count)));
    stream_close(json);
    stream_close(json);
}

static int tell_of_all(struct invocation *call, const struct work *work)
{
    const struct entry *first = work->entries, *end = first + work->count;
    bool json = option_given(call, "json") && !first->unread, whole = true;
    if (json) {
        stream_open_object(&call->json, NULL);
        stream_members(&call->json, json_pack("{si}", "schema", JSON_SCHEMA));
        stream_open_array(&call->json, "groups");
    }
    for (const struct entry *group = first; group < end && !group->unread; group += group->count) {
        if (json)
            stream_group(&call->json, group);
        else
            write_group(&call->out, group);
    }
    if (json) {
        stream_close(&call->json);
        stream_open_array(&call->json, "warnings");
        for (const struct entry *entry = first; entry < end; entry++)
            LIST_EACH (warning, &entry->warnings)
                stream_element(&call->json, json_text(*warning));
        stream_close(&call->json);
        stream_close(&call->json);
        out_newline(&call->out);
    }
    out_flush(&call->out);
    for (const struct entry *entry = first; entry < end; entry++) {
        whole &= !entry->unread && !entry->partial;
        LIST_EACH (warning, &entry->warnings)
            write_warning(call, *warning);
    }
    return first->unread ? EXIT_NO_ANSWER : whole ? EXIT_WHOLE : EXIT_PARTIAL;
}

static void end_work(struct work *work)
{
    for (size_t i = 0; i < MOST_WORKERS; i++)
        arena_clear(&work->workers[i].arena);
}

int group_by_cause(struct invocation *call)
{
    struct opening opening;
    opening_begin(&opening, call);
    struct work work = {
        .call = call, .options = opening.options, .count = (size_t)call->operand_count + 1};
    work.options.progress = NULL;
    work.entries = call->storage = checked(calloc(work.count, sizeof *work.entries));
    for (size_t i = 0; i < work.count; i++)
        work.entries[i] =
            (struct entry){.target = i ? call->operands[i - 1] : call->target, .order = i};
    ON_OUT_OF_MEMORY(end_work, &work);
    read_all(&work);
    sort_into_groups(work.entries, work.count);
    int status = tell_of_all(call, &work);
    jvmscope_error error;
    if (call->page && status != EXIT_NO_ANSWER &&
        !page_write(call->page, write_groups_page, &work, &error))
        status = report_error(call, &error);
    end_work(&work);
    opening_end(&opening);
    return status;
}
