#include "render/render.h"

enum { ROLE_COLUMN = 14 };

static const void *read_locks(struct invocation *call, jvmscope_error *error)
{
    const struct jvmscope_locks *locks = jvmscope_read_locks(call->session, error);
    for (size_t i = 0; locks && i < locks->deadlock_count; i++)
        for (size_t t = 0; t < locks->deadlocks[i]->count; t++)
            if (!read_thread_contents(locks->deadlocks[i]->threads[t], false, error))
                return NULL;
    return locks;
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
    for (size_t i = 0; i < threads->count; i++) {
        write_role(out, role);
        write_thread_heading(out, threads->items[i]);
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
    write_threads(out, "wanted by", lock->waiters);
    write_threads(out, "in wait()", lock->in_wait);
    out_newline(out);
}

static void write_deadlock(struct invocation *call, const struct jvmscope_deadlock *deadlock)
{
    struct output *out = &call->out;
    out_styled(out, STYLE_PROBLEM, "Deadlock:");
    out_newline(out);
    for (size_t i = 0; i < deadlock->count; i++) {
        const char *object = jvmscope_value_text(deadlock->locks[i]->object);
        out_plain(out, "  \"");
        out_text(out, jvmscope_thread_name(deadlock->threads[i]));
        out_plain(out, "\" waits for ");
        out_styled(out, STYLE_VALUE, object ? object : "an unreadable object");
        out_plain(out, ", held by \"");
        out_text(out, jvmscope_thread_name(deadlock->threads[(i + 1) % deadlock->count]));
        out_format(out, "\"\n");
    }
    for (size_t i = 0; i < deadlock->count; i++) {
        out_newline(out);
        write_thread(call, deadlock->threads[i], true);
    }
    out_newline(out);
}

static void write_text(struct invocation *call, const void *report)
{
    const struct jvmscope_locks *locks = report;
    for (size_t i = 0; i < locks->count; i++)
        write_lock(call, locks->items[i]);
    for (size_t i = 0; i < locks->deadlock_count; i++)
        write_deadlock(call, locks->deadlocks[i]);

    size_t found = locks->deadlock_count;
    if (found)
        out_format(&call->out, "%zu deadlock%s found.\n", found, found == 1 ? "" : "s");
    if (!locks->checked)
        out_format(&call->out, "Not every thread could be checked, so there may be %s.\n",
                   found ? "more" : "a deadlock");
    else if (!found)
        out_format(&call->out, "No deadlock.\n");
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
    put_text(object, "kind", lock->kind);
    put_text(object, "owner", lock->owner_name);
    put_flag(object, "owner_gone", lock->owner_name && !lock->owner);
    put_flag(object, "owner_unknown", lock->owner_unknown);
    put(object, "waiters", names_json(lock->waiters->items, lock->waiters->count));
    if (lock->readers->count)
        put(object, "readers", names_json(lock->readers->items, lock->readers->count));
    if (lock->in_wait->count)
        put(object, "in_wait", names_json(lock->in_wait->items, lock->in_wait->count));
    return object;
}

static json_t *deadlock_json(const struct jvmscope_deadlock *deadlock)
{
    json_t *addresses = json_array();
    for (size_t i = 0; i < deadlock->count; i++)
        json_array_append_new(addresses,
                              json_address(jvmscope_value_object(deadlock->locks[i]->object)));
    return json_pack("{soso}", "threads", names_json(deadlock->threads, deadlock->count), "locks",
                     addresses);
}

static void write_json(struct invocation *call, const void *report)
{
    const struct jvmscope_locks *locks = report;
    stream_open_array(&call->json, "locks");
    for (size_t i = 0; i < locks->count; i++)
        stream_element(&call->json, lock_json(call, locks->items[i]));
    stream_close(&call->json);
    stream_open_array(&call->json, "deadlocks");
    for (size_t i = 0; i < locks->deadlock_count; i++)
        stream_element(&call->json, deadlock_json(locks->deadlocks[i]));
    stream_close(&call->json);
    stream_members(&call->json, json_pack("{sb}", "checked", locks->checked));
}

const struct command locks_command = {
    .name = "locks",
    .summary = "Who holds which lock, who waits for it, and which threads are deadlocked",
    .read = read_locks,
    .write_text = write_text,
    .write_json = write_json,
};
