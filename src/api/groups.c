#include "analysis/stack/groups.h"

#include "api/api.h"

#include <stdlib.h>

struct group {
    struct jvmscope_group report;
    size_t order;
    string_list names;
    struct wait wait;
};

struct grouping {
    jvmscope_session *session;
    struct arena *scratch;
    struct map by_key;
    struct map by_thread; /* by object */
    struct map waiters;   /* a count, by the object of the thread that they wait for */
    LIST(struct group *) groups;
};

static void count_waiter(struct grouping *in, addr_t holder)
{
    size_t *count = map_get(&in->waiters, holder);
    if (!count)
        map_put(in->scratch, &in->waiters, holder, count = ARENA_NEW(in->scratch, size_t));
    ++*count;
}

/* One that is in a batch is walked once more if it is the first of its kind, so that it lasts. */
static void add_thread(struct grouping *in, const jvmscope_thread *handle)
{
    jvmscope_session *session = in->session;
    struct arena *arena = api_arena(session);
    const struct thread *thread = handle->thread;
    struct wait wait = read_wait(handle->session->vm, thread);
    uint64_t key = group_key(handle->session->vm, thread, &wait);
    struct group *group = map_get(&in->by_key, key);
    if (!group) {
        group = ARENA_NEW(arena, struct group);
        if (handle->session != session)
            handle = api_thread(session, collect_deferred(session->vm, thread, 1, 1).items);
        group->report.first = handle;
        group->order = in->groups.count;
        group->wait = read_wait(session->vm, handle->thread);
        map_put(in->scratch, &in->by_key, key, group);
        LIST_ADD(arena, &in->groups, group);
    }
    merge_waits(&group->wait, &wait);
    LIST_ADD(arena, &group->names, arena_string(arena, thread->name));
    if (thread->object)
        map_put(in->scratch, &in->by_thread, thread->object, group);
    if (wait.holder && thread->java)
        count_waiter(in, wait.holder);
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;
    if (a->names.count != b->names.count)
        return a->names.count > b->names.count ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static const struct jvmscope_groups *wrap_groups(struct grouping *in)
{
    for (size_t i = 0; i < in->waiters.capacity; i++) {
        const struct map_entry *entry = &in->waiters.entries[i];
        struct group *group = entry->value ? map_get(&in->by_thread, entry->key) : NULL;
        if (group)
            group->report.waiters += *(const size_t *)entry->value;
    }
    if (in->groups.count)
        qsort(in->groups.items, in->groups.count, sizeof(struct group *), compare_groups);
    const struct jvmscope_group **items =
        API_ITEMS(in->session, struct jvmscope_group, in->groups.count);
    for (size_t i = 0; i < in->groups.count; i++) {
        struct group *group = in->groups.items[i];
        group->report.count = group->names.count;
        group->report.names = group->names.items;
        group->report.wait = api_wait(in->session, &group->wait);
        items[i] = &group->report;
    }
    struct jvmscope_groups report = {in->groups.count, items};
    return API_KEEP(in->session, report);
}

const struct jvmscope_groups *jvmscope_read_groups(jvmscope_session *session,
                                                   const struct jvmscope_thread_options *options,
                                                   jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    if (!api_may_read(session, error))
        return NULL;
    const struct jvmscope_threads *threads = jvmscope_read_threads(session, options, error);
    if (!threads)
        return NULL;
    SCRATCH_ARENA(scratch);
    struct grouping in = {.session = session, .scratch = &scratch};
    for (size_t i = 0; i < threads->count; i++)
        add_thread(&in, threads->items[i]);
    for (size_t done = 0; done < threads->deferred_count;) {
        const struct jvmscope_threads *batch = jvmscope_read_batch(threads, done, error);
        if (!batch)
            return NULL;
        for (size_t i = 0; i < batch->count; i++)
            add_thread(&in, batch->items[i]);
        done += batch->count;
    }
    return wrap_groups(&in);
}
