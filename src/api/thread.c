#include "api/api.h"
#include "base/nearest.h"
#include "base/text.h"

#include <fnmatch.h>
#include <stdio.h>

enum { NAMES_IN_MESSAGE = 8 };

typedef LIST(const jvmscope_thread *) handle_list;
typedef bool thread_test(const struct thread *thread, const char *pattern);

const thread_list *api_threads(jvmscope_session *session, bool unmounted)
{
    const thread_list **threads = &session->moment.threads[unmounted];
    if (!*threads) {
        thread_list collected = collect_threads(session->vm, unmounted);
        *threads = API_KEEP(session, collected);
    }
    return *threads;
}

const vm_thread_list *api_thread_records(jvmscope_session *session)
{
    if (!session->moment.records) {
        vm_thread_list records = {0};
        session->vm->ops->stacks.threads(session->vm, &records);
        session->moment.records = API_KEEP(session, records);
    }
    return session->moment.records;
}

const jvmscope_thread *api_thread(jvmscope_session *session, const struct thread *thread)
{
    jvmscope_thread *handle = map_get(&session->moment.handles, (uintptr_t)thread);
    if (handle)
        return handle;
    struct arena *arena = api_arena(session);
    handle = ARENA_NEW(arena, jvmscope_thread);
    *handle = (jvmscope_thread){.session = session,
                                .thread = thread,
                                .frames = ARENA_ARRAY(arena, jvmscope_frame, thread->frames.count)};
    for (uint32_t i = 0; i < thread->frames.count; i++) {
        const struct frame *frame = &thread->frames.items[i];
        int line = frame->method ? vm_line(session->vm, frame->method, frame->bci) : 0;
        handle->frames[i] = (jvmscope_frame){.thread = handle, .index = i, .line = line};
    }
    map_put(arena, &session->moment.handles, (uintptr_t)thread, handle);
    return handle;
}

static bool spells(const char *pattern, int tid)
{
    char digits[sizeof "-2147483648"];
    snprintf(digits, sizeof digits, "%d", tid);
    return tid && equals(digits, pattern);
}

/* A carrier's tid also means its virtual thread, which has the frames that are running there. */
static bool is_named(const struct thread *thread, const char *pattern)
{
    char address[sizeof "0x" + 2 * sizeof(addr_t)];
    snprintf(address, sizeof address, ADDR_FORMAT, thread->object);
    return equals(thread->name, pattern) || spells(pattern, thread->tid ?: thread->carrier) ||
           (thread->object && equals(address, pattern));
}

/* The VM's record has it even in a core that was taken from outside. */
static int inner_tid(const struct thread *thread)
{
    int tid = thread->vm_thread   ? thread->vm_thread->tid
              : thread->os_thread ? thread->os_thread->inner_tid
                                  : 0;
    return tid == (thread->tid ?: thread->carrier) ? 0 : tid;
}

static bool has_inner_tid(const struct thread *thread, const char *pattern)
{
    return spells(pattern, inner_tid(thread));
}

static bool matches_glob(const struct thread *thread, const char *pattern)
{
    return fnmatch(pattern, thread->name, 0) == 0;
}

static bool may_match(const struct thread *thread, void *context)
{
    const char *pattern = context;
    return is_named(thread, pattern) || has_inner_tid(thread, pattern) ||
           matches_glob(thread, pattern);
}

static handle_list choose(jvmscope_session *session, const thread_list *threads,
                          const char *pattern, thread_test *matches)
{
    handle_list chosen = {0};
    LIST_EACH (thread, threads)
        if (!pattern || matches(thread, pattern))
            LIST_ADD(api_arena(session), &chosen, api_thread(session, thread));
    return chosen;
}

/* Moves those that match to the front, over the others. Returns how many they are. */
static size_t narrow(thread_list *threads, const char *pattern, thread_test *matches)
{
    size_t count = 0;
    LIST_EACH (thread, threads)
        if (!pattern || matches(thread, pattern))
            threads->items[count++] = *thread;
    return count;
}

static struct threads_report match_within(jvmscope_session *session,
                                          const struct jvmscope_thread_options *options)
{
    const char *pattern = options->pattern;
    thread_list deferred = {0};
    struct thread_choice choice = {.unmounted = options->unmounted,
                                   .wanted = pattern ? may_match : NULL,
                                   .context = (void *)pattern};
    if (options->unmounted && options->batch_frames)
        choice.deferred = &deferred;
    thread_list threads = (pattern || choice.deferred) && !session->moment.threads[choice.unmounted]
                              ? collect_some_threads(session->vm, choice)
                              : *api_threads(session, choice.unmounted);

    /* A name goes before a glob, since real names hold brackets and stars. */
    static thread_test *const tests[] = {is_named, has_inner_tid, matches_glob};
    struct jvmscope_threads found = {0};
    for (size_t i = 0; i < COUNT_OF(tests) && !found.count && !found.deferred_count; i++) {
        handle_list chosen = choose(session, &threads, pattern, tests[i]);
        found = (struct jvmscope_threads){.count = chosen.count,
                                          .items = chosen.items,
                                          .exact = pattern && tests[i] != matches_glob,
                                          .deferred_count = narrow(&deferred, pattern, tests[i])};
    }
    while (found.deferred_index < found.count && found.items[found.deferred_index]->thread->java)
        found.deferred_index++;
    return (struct threads_report){found, session, deferred.items, options->batch_frames};
}

static struct jvmscope_threads match(jvmscope_session *session, bool unmounted, const char *pattern)
{
    struct jvmscope_thread_options options = {.pattern = pattern, .unmounted = unmounted};
    return match_within(session, &options).threads;
}

struct other_names {
    size_t seen;
    struct nearest nearest;
};

static bool is_among_first(const struct thread *thread, void *context)
{
    struct other_names *others = context;
    nearest_consider(&others->nearest, thread->name);
    return ++others->seen <= NAMES_IN_MESSAGE + 1;
}

static void *no_such_thread(jvmscope_session *session, const char *pattern, bool unmounted,
                            jvmscope_error *error)
{
    struct other_names others = {.nearest.wanted = pattern};
    thread_list threads =
        session->log
            ? *api_threads(session, false)
            : collect_some_threads(session->vm, (struct thread_choice){.unmounted = unmounted,
                                                                       .wanted = is_among_first,
                                                                       .context = &others});
    LIST_EACH (thread, &threads)
        nearest_consider(&others.nearest, thread->name);
    struct text names = {.arena = api_arena(session)};
    for (size_t i = 0; i < min_u64(threads.count, NAMES_IN_MESSAGE); i++)
        text_format(&names, "%s\"%.60s\"", i ? ", " : "", threads.items[i].name);
    return api_fail(error, ERROR_NOT_FOUND,
                    "no thread matches '%.200s'%s among %s%s; give a name, glob or tid that "
                    "`jvmscope stack` lists%s",
                    pattern, others.nearest.remark, text_string(&names),
                    threads.count > NAMES_IN_MESSAGE ? ", ..." : "",
                    unmounted ? "" : ", or add --all for an unmounted virtual thread");
}

static void *several_threads(jvmscope_session *session, const struct jvmscope_threads *threads,
                             const char *pattern, jvmscope_error *error)
{
    struct text names = {.arena = api_arena(session)};
    for (size_t i = 0; i < min_u64(threads->count, NAMES_IN_MESSAGE); i++) {
        const struct thread *thread = threads->items[i]->thread;
        text_format(&names, "%s\"%.60s\"", i ? ", " : "", thread->name);
        if (thread->tid)
            text_format(&names, " tid %d", thread->tid);
        else
            text_format(&names, " at " ADDR_FORMAT, thread->object);
    }
    return api_fail(
        error, ERROR_NOT_FOUND,
        "%zu threads match '%.200s'; choose one by its whole name, its tid or its address: %s%s",
        threads->count, pattern, text_string(&names),
        threads->count > NAMES_IN_MESSAGE ? ", ..." : "");
}

void api_prepare_lines(jvmscope_session *session)
{
    const struct target_facts *facts = target_facts(session->target);
    /* A process has no threads before its first pause, which this work should not lengthen. */
    struct module *module =
        facts->threads.count
            ? native_module_at(session->native,
                               register_get(&facts->threads.items[0].registers, facts->cpu->pc))
            : native_find_module(session->native, "libc.so*", NULL);
    if (module)
        module_prepare_lines(session->native, module);
}

const struct jvmscope_threads *jvmscope_read_threads(jvmscope_session *session,
                                                     const struct jvmscope_thread_options *options,
                                                     jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    struct jvmscope_thread_options wanted;
    if (!api_options(&wanted, sizeof wanted, options, error) || !api_may_answer(session, error))
        return NULL;
    if (session->log && !wanted.pattern)
        warn_partial(&session->warnings,
                     "an error log has no stack but that of the thread that failed");
    api_prepare_lines(session);
    struct threads_report report = match_within(session, &wanted);
    if (wanted.pattern && !report.threads.count && !report.threads.deferred_count)
        return no_such_thread(session, wanted.pattern, wanted.unmounted, error);
    return API_KEEP(session, report);
}

const struct os_thread *api_os_thread(jvmscope_session *session, int tid, jvmscope_error *error)
{
    const struct target_facts *facts = target_facts(session->target);
    LIST_EACH (os, &facts->threads)
        if (os->tid == tid)
            return os;
    return api_fail(error, ERROR_NOT_FOUND,
                    "%s has no thread %d; give a tid that `jvmscope stack` lists", facts->name,
                    tid);
}

const jvmscope_thread *jvmscope_read_thread(jvmscope_session *session, int tid,
                                            jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    const struct os_thread *os =
        api_may_read(session, error) ? api_os_thread(session, tid, error) : NULL;
    if (!os)
        return NULL;
    struct thread walked = collect_thread(session->vm, api_thread_records(session), os);
    return api_thread(session, API_KEEP(session, walked));
}

const jvmscope_frame *jvmscope_read_frame(jvmscope_session *session, const char *pattern,
                                          size_t index, jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    if (!api_may_read(session, error))
        return NULL;
    struct jvmscope_threads threads = match(session, false, pattern);
    if (!threads.count)
        threads = match(session, true, pattern);
    if (!threads.count)
        return no_such_thread(session, pattern ? pattern : "*", true, error);
    const struct thread *first = threads.items[0]->thread;
    bool is_carriers_tid = threads.count == 2 && threads.exact && first->tid &&
                           threads.items[1]->thread->carrier == first->tid;
    if (threads.count > 1 && !is_carriers_tid)
        return several_threads(session, &threads, pattern ? pattern : "*", error);
    if (index >= first->frames.count)
        return api_fail(error, ERROR_NOT_FOUND,
                        "thread \"%.200s\" has no frame %zu; `jvmscope stack` numbers its %zu "
                        "frames from 0",
                        first->name, index, first->frames.count);
    return &threads.items[0]->frames[index];
}

const char *jvmscope_thread_name(const jvmscope_thread *thread)
{
    return thread->thread->name;
}

int jvmscope_thread_tid(const jvmscope_thread *thread)
{
    return thread->thread->tid;
}

int jvmscope_thread_inner_tid(const jvmscope_thread *thread)
{
    return thread->thread->tid ? inner_tid(thread->thread) : 0;
}

int jvmscope_thread_carrier(const jvmscope_thread *thread)
{
    return thread->thread->carrier;
}

const char *jvmscope_thread_state(const jvmscope_thread *thread)
{
    return thread->thread->state;
}

bool jvmscope_thread_is_java(const jvmscope_thread *thread)
{
    return thread->thread->java;
}

bool jvmscope_thread_is_virtual(const jvmscope_thread *thread)
{
    return thread->thread->is_virtual;
}

jvmscope_address jvmscope_thread_object(const jvmscope_thread *thread)
{
    return thread->thread->object;
}

const char *jvmscope_thread_stopped_because(const jvmscope_thread *thread)
{
    return thread->thread->stopped_because;
}

bool jvmscope_thread_woke(const jvmscope_thread *thread)
{
    return thread->thread->os_thread && thread->thread->os_thread->woke;
}

size_t jvmscope_thread_frame_count(const jvmscope_thread *thread)
{
    return thread->thread->frames.count;
}

const jvmscope_frame *jvmscope_thread_frame(const jvmscope_thread *thread, size_t index)
{
    return index < thread->thread->frames.count ? &thread->frames[index] : NULL;
}
