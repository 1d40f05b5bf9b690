#include "render/findings.h"
#include "render/render.h"

enum { ROLE_COLUMN = 14, SHOWN_THREADS = 8 };

struct report {
    const struct jvmscope_locks *locks;
    const struct jvmscope_findings *findings;
    struct ranked_lock {
        const struct jvmscope_lock *lock;
        size_t order;
    } sorted[];
};

static const void *read_locks(struct invocation *call, jvmscope_error *error)
{
    const struct jvmscope_locks *locks = jvmscope_read_locks(call->session, error);
    if (!locks)
        return NULL;
    for (size_t i = 0; i < locks->deadlock_count; i++)
        for (size_t t = 0; t < locks->deadlocks[i]->count; t++)
            if (!read_thread_contents(locks->deadlocks[i]->threads[t], false, error))
                return NULL;
    size_t count = locks->count + locks->other_count;
    struct report *report = call->storage =
        checked(calloc(1, sizeof *report + count * sizeof *report->sorted));
    struct jvmscope_finding_options options = finding_options(call, "waits");
    report->locks = locks;
    report->findings = jvmscope_read_findings(call->session, &options, error);
    return report->findings ? report : NULL;
}

static void write_role(struct output *out, const char *role)
{
    out_plain(out, "  ");
    out_styled(out, STYLE_FAINT, role);
    out_pad(out, ROLE_COLUMN);
}

static void write_threads(struct output *out, const char *role,
                          const struct jvmscope_threads *threads)
{
    size_t shown = threads->count > SHOWN_THREADS ? SHOWN_THREADS - 1 : threads->count;
    for (size_t i = 0; i < shown; i++) {
        write_role(out, role);
        write_thread_heading(out, threads->items[i]);
    }
    if (shown < threads->count) {
        write_role(out, role);
        out_format(out, "%zu more\n", threads->count - shown);
    }
}

static void write_lock(struct invocation *call, const struct jvmscope_lock *lock)
{
    struct output *out = &call->out;
    out_format(out, "%s ", lock->kind);
    write_value(call, lock->object, 0);
    if (lock->owner || lock->owner_name || lock->owner_unknown)
        write_role(out, "held by");
    if (lock->owner) {
        write_thread_heading(out, lock->owner);
    } else if (lock->owner_name) {
        out_plain(out, "\"");
        out_text(out, lock->owner_name);
        out_format(out, "\", which is not among the live threads\n");
    } else if (lock->owner_unknown) {
        out_styled(out, STYLE_CAUTION, "not known");
        out_newline(out);
    }
    write_threads(out, "read by", lock->readers);
    write_threads(out, "worked by", lock->workers);
    write_threads(out, "wanted by", lock->waiters);
    write_threads(out, "in wait()", lock->in_wait);
    out_newline(out);
}

static bool is_java_lock(const struct jvmscope_lock *lock)
{
    return equals(lock->kind, "monitor") || equals(lock->kind, "concurrent");
}

static void write_deadlock(struct invocation *call, const struct jvmscope_deadlock *deadlock)
{
    struct output *out = &call->out;
    out_styled(out, STYLE_PROBLEM, "Deadlock:");
    out_newline(out);
    for (size_t i = 0; i < deadlock->count; i++) {
        const struct jvmscope_lock *lock = deadlock->locks[i];
        const char *object =
            is_java_lock(lock)
                ? jvmscope_value_text(lock->object)
                : jvmscope_wait_description(jvmscope_thread_details(deadlock->threads[i])->wait);
        out_plain(out, "  \"");
        out_text(out, jvmscope_thread_name(deadlock->threads[i]));
        out_plain(out, "\" waits for ");
        out_styled(out, STYLE_VALUE, object ? object : "an unreadable object");
        if (equals(lock->kind, "join")) {
            out_newline(out);
            continue;
        }
        out_plain(out, lock->workers->count || equals(lock->kind, "future") ? ", which needs \""
                                                                            : ", held by \"");
        out_text(out, jvmscope_thread_name(deadlock->threads[(i + 1) % deadlock->count]));
        out_format(out, "\"\n");
    }
    for (size_t i = 0; i < deadlock->count; i++) {
        out_newline(out);
        write_thread(call, deadlock->threads[i], true);
    }
    out_newline(out);
}

static int compare_locks(const void *left, const void *right)
{
    const struct ranked_lock *a = left, *b = right;
    if (a->lock->waiters->count != b->lock->waiters->count)
        return a->lock->waiters->count > b->lock->waiters->count ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static void write_verdict(struct output *out, const struct jvmscope_locks *locks)
{
    size_t found = locks->deadlock_count;
    if (found)
        out_format(out, "%zu deadlock%s found.\n", found, found == 1 ? "" : "s");
    if (locks->checked && !locks->unfollowed_count) {
        out_format(out, "%s", found ? "" : "No deadlock.\n");
        return;
    }
    out_plain(out, locks->unfollowed_count ? "Not every wait could be followed"
                                           : "Not every thread could be checked");
    for (size_t i = 0; i < locks->unfollowed_count; i++)
        out_format(out, "%s%s%s", i ? ", " : " (", locks->unfollowed[i],
                   i + 1 < locks->unfollowed_count ? "" : ")");
    out_format(out, ", so there may be %s.\n", found ? "more" : "a deadlock");
}

static void write_text(struct invocation *call, const void *data)
{
    const struct report *report = data;
    const struct jvmscope_locks *locks = report->locks;
    for (size_t i = 0; i < locks->deadlock_count; i++)
        write_deadlock(call, locks->deadlocks[i]);
    write_findings(&call->out, report->findings, "deadlock");

    size_t count = locks->count + locks->other_count;
    struct ranked_lock *sorted = ((struct report *)call->storage)->sorted;
    for (size_t i = 0; i < count; i++)
        sorted[i] = (struct ranked_lock){
            i < locks->count ? locks->items[i] : locks->others[i - locks->count], i};
    qsort(sorted, count, sizeof *sorted, compare_locks);
    for (size_t i = 0; i < count; i++) {
        if (!sorted[i].lock->waiters->count && (!i || sorted[i - 1].lock->waiters->count))
            out_format(&call->out, "Nobody waits to take these:\n\n");
        write_lock(call, sorted[i].lock);
    }
    write_verdict(&call->out, locks);
}

static json_t *names_json(const jvmscope_thread *const *threads, size_t count)
{
    json_t *names = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(names, json_text(jvmscope_thread_name(threads[i])));
    return names;
}

static json_t *lock_json(struct invocation *call, const struct jvmscope_lock *lock)
{
    json_t *object = lock_object_json(call, lock->object);
    put_address(object, "address", lock->address);
    put_text(object, "kind", lock->kind);
    put_text(object, "owner", lock->owner_name);
    put_flag(object, "owner_gone", lock->owner_name && !lock->owner);
    put_flag(object, "owner_unknown", lock->owner_unknown);
    put(object, "waiters", names_json(lock->waiters->items, lock->waiters->count));
    if (lock->readers->count)
        put(object, "readers", names_json(lock->readers->items, lock->readers->count));
    if (lock->workers->count)
        put(object, "workers", names_json(lock->workers->items, lock->workers->count));
    if (lock->in_wait->count)
        put(object, "in_wait", names_json(lock->in_wait->items, lock->in_wait->count));
    return object;
}

static json_t *deadlock_json(const struct jvmscope_deadlock *deadlock)
{
    json_t *addresses = json_array();
    for (size_t i = 0; i < deadlock->count; i++)
        json_array_append_new(addresses, json_address(deadlock->locks[i]->address));
    return json_pack("{soso}", "threads", names_json(deadlock->threads, deadlock->count), "locks",
                     addresses);
}

static void write_json(struct invocation *call, const void *data)
{
    const struct report *report = data;
    const struct jvmscope_locks *locks = report->locks;
    stream_open_array(&call->json, "locks");
    for (size_t i = 0; i < locks->count; i++)
        stream_element(&call->json, lock_json(call, locks->items[i]));
    stream_close(&call->json);
    stream_open_array(&call->json, "other_waits");
    for (size_t i = 0; i < locks->other_count; i++)
        stream_element(&call->json, lock_json(call, locks->others[i]));
    stream_close(&call->json);
    stream_open_array(&call->json, "deadlocks");
    for (size_t i = 0; i < locks->deadlock_count; i++)
        stream_element(&call->json, deadlock_json(locks->deadlocks[i]));
    stream_close(&call->json);
    stream_findings(&call->json, report->findings);
    stream_members(&call->json, json_pack("{sbso}", "checked", locks->checked, "not_followed",
                                          json_texts(locks->unfollowed, locks->unfollowed_count)));
}

const struct command locks_command = {
    .name = "locks",
    .summary = "Who holds which lock, who waits for it, and which threads are deadlocked",
    .read = read_locks,
    .write_text = write_text,
    .write_json = write_json,
};
