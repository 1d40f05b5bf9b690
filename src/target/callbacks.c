/* A process that a debugger has stopped, and reads for us. */
#include "base/limits.h"
#include "target/maps.h"

struct debuggee {
    struct target target;
    struct target_callbacks callbacks;
    struct arena moment; /* the threads and mappings of the last pause */
};

static size_t debuggee_copy(const struct target *target, addr_t address, void *buffer, size_t size)
{
    const struct target_callbacks *callbacks = &((const struct debuggee *)target)->callbacks;
    return size ? min_u64(callbacks->copy(callbacks->context, address, buffer, size), size) : 0;
}

/* The debugger has stopped it already. What is left is to learn how it stands now. */
static bool debuggee_pause(struct target *target, UNUSED int must_stop, struct error *error)
{
    struct debuggee *debuggee = (struct debuggee *)target;
    const struct target_callbacks *callbacks = &debuggee->callbacks;
    struct arena *arena = &debuggee->moment;
    os_thread_list *threads = &target->facts.threads;
    arena_clear(arena);
    *threads = (os_thread_list){0};

    const char *text = callbacks->mappings(callbacks->context);
    maps_parse(target, arena, text ? arena_string(arena, text) : NULL);
    if (!target->facts.mappings.count)
        return fail(error, ERROR_NOT_FOUND,
                    "the debugger lists no mappings for %s; check that it has not exited",
                    target->facts.name);
    struct os_thread thread;
    while (threads->count < MAX_THREADS &&
           callbacks->thread(callbacks->context, threads->count, &thread)) {
        thread.name = thread.name ? arena_string(arena, thread.name) : NULL;
        LIST_ADD(arena, threads, thread);
    }
    if (threads->count == MAX_THREADS)
        warn_partial(target->facts.warnings, "only the first %d threads are read", MAX_THREADS);
    return true;
}

static void debuggee_close(struct target *target)
{
    arena_clear(&((struct debuggee *)target)->moment);
}

struct target *target_open_callbacks(const struct target_callbacks *callbacks,
                                     const struct search_paths *paths, struct warnings *warnings,
                                     struct error *error)
{
    static const struct target_backend backend = {
        .copy = debuggee_copy, .pause = debuggee_pause, .close = debuggee_close};
    struct debuggee *debuggee = target_new(sizeof *debuggee, &backend, paths, warnings);
    struct target *target = &debuggee->target;
    debuggee->callbacks = *callbacks;
    ON_OUT_OF_MEMORY(target_close, target);
    target->facts.name = arena_format(&target->arena, "process %d", callbacks->pid);
    target->facts.live = target->facts.in_debugger = true;
    target->facts.pid = callbacks->pid;
    target_take_root(target, callbacks->pid);
    if (debuggee_pause(target, 0, error) && maps_find_cpu(target, error))
        return target;
    target_close(target);
    return NULL;
}
