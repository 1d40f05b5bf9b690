/*
 * Workers find each target's key, and keep nothing else. The first of each group is then opened
 * again for its findings, so that memory does not grow with the number of targets.
 */
#include "cli/many_targets.h"

#include "base/worker.h"
#include "render/findings.h"
#include "render/render.h"

#include <sched.h>
#include <stdatomic.h>

enum { KEY_SIZE = 64, MOST_WORKERS = 32, SHOWN_TARGETS = 3 };

struct entry {
    const char *target;
    char key[KEY_SIZE]; /* the fingerprint if it has one, and the first finding's id */
    bool has_fingerprint, unread;
    size_t order, count; /* of its group, whose first target has that order */
    size_t group_order;
};

struct work {
    const struct invocation *call;
    struct jvmscope_open_options options;
    struct entry *entries;
    size_t count;
    atomic_size_t next;
};

static const struct jvmscope_findings *investigate(const struct work *work, const char *target,
                                                   jvmscope_session **session,
                                                   jvmscope_error *error)
{
    struct jvmscope_finding_options options = finding_options(work->call, NULL);
    options.target = target;
    *session = open_named_target(target, TARGET_EITHER, &work->options, error);
    return *session ? jvmscope_investigate(*session, &options, error) : NULL;
}

static void find_key(const struct work *work, struct entry *entry)
{
    jvmscope_session *session;
    jvmscope_error error;
    const struct jvmscope_findings *findings = investigate(work, entry->target, &session, &error);
    const struct jvmscope_crash *crash =
        findings && !jvmscope_is_live(session) ? jvmscope_read_crash(session, &error) : NULL;
    entry->unread = !findings || (!crash && !jvmscope_is_live(session));
    entry->has_fingerprint = crash && crash->fingerprint;
    if (!entry->unread)
        snprintf(entry->key, sizeof entry->key, "%s %s",
                 entry->has_fingerprint ? crash->fingerprint : "",
                 findings->count ? findings->items[0]->id : "");
    jvmscope_close(session);
}

static void *find_keys(void *argument)
{
    struct work *work = argument;
    for (size_t i; (i = work->next++) < work->count;)
        find_key(work, &work->entries[i]);
    return NULL;
}

static void find_all_keys(struct work *work)
{
    cpu_set_t cpus;
    size_t wanted = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1;
    pthread_t workers[MOST_WORKERS];
    size_t started = 0;
    while (started + 1 < min_u64(min_u64(wanted, work->count), MOST_WORKERS) &&
           start_worker(&workers[started], find_keys, work) == 0)
        started++;
    find_keys(work);
    while (started)
        pthread_join(workers[--started], NULL);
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

static void write_group(struct output *out, const struct entry *group, const char *fingerprint,
                        const struct jvmscope_findings *findings)
{
    out_style(out, STYLE_HEADING);
    out_format(out, "%zu target%s%s%s: ", group->count, group->count == 1 ? "" : "s",
               fingerprint ? " with fingerprint " : "", fingerprint ?: "");
    out_style(out, STYLE_NONE);
    for (size_t i = 0; i < min_u64(group->count, SHOWN_TARGETS); i++) {
        out_plain(out, i ? ", " : "");
        out_text(out, group[i].target);
    }
    out_format(out, "%s\n%s", group->count > SHOWN_TARGETS ? ", ..." : "",
               findings->count ? "" : "No problem found.\n\n");
    write_findings(out, findings, NULL);
}

static void stream_group(struct json_stream *json, const struct entry *group,
                         const char *fingerprint, const struct jvmscope_findings *findings)
{
    stream_open_object(json, NULL);
    stream_text(json, "fingerprint", fingerprint);
    stream_number(json, "count", group->count);
    stream_open_array(json, "targets");
    for (size_t i = 0; i < group->count; i++)
        stream_element(json, json_text(group[i].target));
    stream_close(json);
    stream_findings(json, findings);
    stream_close(json);
}

/* False if it cannot be read, which a warning explains. */
static bool tell_of(struct invocation *call, const struct work *work, struct entry *group,
                    json_t *warnings)
{
    jvmscope_error error;
    const struct jvmscope_findings *findings =
        investigate(work, group->target, &call->session, &error);
    if (findings && group->unread && !jvmscope_read_crash(call->session, &error))
        findings = NULL;
    group->key[strcspn(group->key, " ")] = '\0';
    const char *fingerprint = group->has_fingerprint ? group->key : NULL;
    if (!findings) {
        write_warning(call, error.message);
        json_array_append_new(warnings, json_text(error.message));
    } else if (option_given(call, "json")) {
        stream_group(&call->json, group, fingerprint, findings);
    } else {
        write_group(&call->out, group, fingerprint, findings);
    }
    jvmscope_close(call->session);
    call->session = NULL;
    return findings;
}

static int tell_of_all(struct invocation *call, const struct work *work)
{
    bool json = option_given(call, "json") && !work->entries->unread, whole = true;
    json_t *warnings = json_array();
    if (json) {
        stream_open_object(&call->json, NULL);
        stream_members(&call->json, json_pack("{si}", "schema", JSON_SCHEMA));
        stream_open_array(&call->json, "groups");
    }
    for (size_t i = 0; i < work->count; i += work->entries[i].count)
        whole &= tell_of(call, work, &work->entries[i], warnings);
    if (json) {
        stream_close(&call->json);
        stream_members(&call->json, json_pack("{sO}", "warnings", warnings));
        stream_close(&call->json);
        out_newline(&call->out);
    }
    json_decref(warnings);
    return work->entries->unread ? EXIT_NO_ANSWER : whole ? EXIT_WHOLE : EXIT_PARTIAL;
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
    find_all_keys(&work);
    sort_into_groups(work.entries, work.count);
    int status = tell_of_all(call, &work);
    opening_end(&opening);
    return status;
}
