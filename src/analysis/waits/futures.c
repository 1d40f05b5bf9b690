#include "analysis/waits/futures.h"

#include "analysis/values/locals.h"
#include "analysis/waits/synchronizers.h"
#include "base/text.h"
#include "target/redaction.h"
#include "vm/members.h"
#include "vm/objects.h"

#define COMPLETABLE CONCURRENT "CompletableFuture"

enum { MAX_STEPS = 1 << 22, MAX_STAGES = 256, MOST_WRAPPERS = 3, MOST_WALKS = 1024 };

struct search {
    struct vm *vm;
    struct arena *scratch;
    struct map waiting; /* the nodes of threads that have no holder yet, by Thread object */
    struct map seen;    /* futures */
    size_t steps;
    /* Where the task at hand is: one of the two. */
    const struct thread *runner;
    const struct pool *pool;
    bool in_wrapper;
};

static void found_waiter(struct search *search, addr_t thread, addr_t future, bool is_certain)
{
    struct wait_node *node = thread ? map_get(&search->waiting, thread) : NULL;
    if (!node || node->wait.holder || node->pool)
        return;
    node->wait.object = future;
    node->wait.class = object_class(search->vm, future);
    node->wait.subject = NULL;
    node->pool = search->pool;
    node->is_wrapped = search->in_wrapper;
    node->others_may_end_it = !is_certain || search->in_wrapper;
    if (search->runner)
        set_holder(search->vm, &node->wait, search->runner->object);
}

static addr_t next_link(struct search *search, addr_t link)
{
    return ++search->steps < MAX_STEPS ? object_reference(search->vm, link, "next") : 0;
}

static void add_waiters(struct search *search, addr_t link, addr_t future)
{
    for (; link; link = next_link(search, link))
        found_waiter(search, object_reference(search->vm, link, "thread"), future, true);
}

/* Stages that need this one depend on its task too, unless either of two will do. */
static void add_completable(struct search *search, addr_t future, int stages)
{
    struct vm *vm = search->vm;
    if (!future || stages > MAX_STAGES || map_get(&search->seen, future) ||
        value_reference(inherited_field(vm, future, COMPLETABLE, "result")))
        return;
    map_put(search->scratch, &search->seen, future, search);
    for (addr_t link = value_reference(inherited_field(vm, future, COMPLETABLE, "stack")); link;
         link = next_link(search, link)) {
        addr_t stage = object_reference(vm, link, "base") ?: link;
        const struct java_class *class = object_class(vm, stage);
        if (class && equals(class->name, COMPLETABLE "$Signaller"))
            found_waiter(search, object_reference(vm, stage, "thread"), future, false);
        else if (class && (starts_with(class->name, COMPLETABLE "$Uni") ||
                           starts_with(class->name, COMPLETABLE "$Bi")))
            add_completable(search, object_reference(vm, stage, "dep"), stages + 1);
    }
}

static void add_task(struct search *search, addr_t task)
{
    struct vm *vm = search->vm;
    const struct java_class *class = object_class(vm, task);
    if (!class)
        return;
    if (equals(class->name, CONCURRENT "ExecutorCompletionService$QueueingFuture"))
        task = object_reference(vm, task, "task");
    if (starts_with(class->name, COMPLETABLE "$"))
        add_completable(search, object_reference(vm, task, "dep"), 0);
    else
        add_waiters(search,
                    value_reference(inherited_field(vm, task, CONCURRENT "FutureTask", "waiters")),
                    task);
}

/* Executors that carry a context or measure tasks queue a Runnable of their own around each. */
static void add_wrapped(struct search *search, addr_t wrapper, int depth)
{
    struct vm *vm = search->vm;
    const struct java_class *class = object_class(vm, wrapper);
    if (!class || class->element_type || ++search->steps >= MAX_STEPS)
        return;
    if (equals(class->name, CONCURRENT "FutureTask") || starts_with(class->name, COMPLETABLE "$")) {
        add_task(search, wrapper);
    } else if (depth < MOST_WRAPPERS && !is_jdk_class(class->name)) {
        struct members members = members_of(vm, wrapper, class, REFERENCE_MEMBERS);
        for (struct java_value value; next_member(vm, &members, &value);)
            add_wrapped(search, value_reference(value), depth + 1);
    }
}

/* Until Java 11 a ForkJoinTask's waiters are on its monitor. Others complete a CountedCompleter. */
static void add_fork_join_task(struct search *search, const struct lock_graph *graph, addr_t task)
{
    struct vm *vm = search->vm;
    struct java_value status = inherited_field(vm, task, CONCURRENT "ForkJoinTask", "status");
    if (!value_is_known(&status) || (int32_t)status.bits < 0 ||
        class_extends(object_class(vm, task), CONCURRENT "CountedCompleter"))
        return;
    add_waiters(search,
                value_reference(inherited_field(vm, task, CONCURRENT "ForkJoinTask", "aux")), task);
    LIST_EACH (thread, graph->threads)
        if (thread->waiting_on == task)
            found_waiter(search, thread->object, task, true);
}

/* A task lets go of its future as it starts, so only its frame has that. */
static bool add_running(struct search *search, const struct lock_graph *graph, size_t index)
{
    struct vm *vm = search->vm;
    const struct java_method *method = search->runner->frames.items[index].method;
    bool forks =
        equals(method->name, "doExec") && equals(method->holder->name, CONCURRENT "ForkJoinTask");
    if (!forks && (!starts_with(method->holder->name, COMPLETABLE "$") ||
                   (!equals(method->name, "run") && !equals(method->name, "tryFire"))))
        return true;
    if (target_is_redacted(vm->target))
        return false;
    bool found = false, missing = false;
    local_list locals = frame_locals(vm, search->runner, index);
    bool is_stage = equals(method->name, "tryFire");
    LIST_EACH (local, &locals) {
        /* A stage's frame has its sources too, so only `this` counts there. */
        if (is_stage && local->slot)
            continue;
        addr_t object = value_reference(local->value);
        if (is_stage)
            object = object_reference(vm, object, "dep");
        bool fits = class_extends(object_class(vm, object),
                                  forks ? CONCURRENT "ForkJoinTask" : COMPLETABLE);
        if (fits && forks)
            add_fork_join_task(search, graph, object);
        else if (fits)
            add_completable(search, object, 0);
        found |= fits;
        missing |= !value_is_known(&local->value);
    }
    return found || !missing;
}

static bool has_holder(const struct lock_graph *graph, const struct thread *thread)
{
    enum wait_kind kind = node_of(graph, thread)->wait.kind;
    return kind && (kind == WAIT_CARRIER ? graph->scheduler.full : kind < WAIT_CARRIER);
}

/* An unmounted thread that was not walked matters only if it can be in a cycle. */
static bool search_frames(struct search *search, const struct lock_graph *graph)
{
    bool whole = true;
    size_t walks = 0;
    LIST_EACH (thread, graph->threads) {
        if (is_unwalked(thread) && (!has_holder(graph, thread) || ++walks > MOST_WALKS))
            continue;
        search->runner = with_frames(search->vm, thread);
        for (size_t i = 0; i < search->runner->frames.count; i++)
            if (search->runner->frames.items[i].method)
                whole &= add_running(search, graph, i);
    }
    search->runner = NULL;
    return whole && walks <= MOST_WALKS;
}

static bool search_queues(struct search *search, struct lock_graph *graph)
{
    bool whole = true;
    LIST_EACH (pool, graph_pools(search->vm, graph)) {
        address_list tasks = {0};
        search->pool = pool;
        if (!pool->idle)
            whole &= queued_tasks(search->vm, pool, &tasks);
        LIST_EACH (task, &tasks)
            search->in_wrapper ? add_wrapped(search, *task, 0) : add_task(search, *task);
    }
    return whole;
}

/* Its queues are not read, which matters once none of its workers can get on by itself. */
static bool has_stuck_fork_join_pool(struct search *search, const struct lock_graph *graph)
{
    struct map gets_on = {0};
    for (int round = 0; round < 2; round++) {
        LIST_EACH (thread, graph->threads) {
            if (thread->is_virtual || is_carrying(thread) ||
                !class_extends(object_class(search->vm, thread->object),
                               CONCURRENT "ForkJoinWorkerThread"))
                continue;
            addr_t pool = object_reference(search->vm, thread->object, "pool");
            if (!has_holder(graph, thread))
                map_put(search->scratch, &gets_on, pool, search);
            else if (round && !map_get(&gets_on, pool))
                return true;
        }
    }
    return false;
}

/* The first thread whose future's task has not been found, or NULL. */
static const struct thread *still_looking(const struct lock_graph *graph, bool timed_too)
{
    LIST_EACH (thread, graph->threads) {
        const struct wait_node *node = node_of(graph, thread);
        if (node->wait.kind == WAIT_FUTURE && !node->wait.holder && !node->pool &&
            (timed_too || !node->wait.timed))
            return thread;
    }
    return NULL;
}

const struct thread *follow_futures(struct vm *vm, struct lock_graph *graph)
{
    SCRATCH_ARENA(scratch);
    struct search search = {.vm = vm, .scratch = &scratch};
    bool asks_frames = false;
    LIST_EACH (thread, graph->threads) {
        struct wait_node *node = node_of(graph, thread);
        if (node->wait.kind != WAIT_FUTURE || node->wait.holder)
            continue;
        map_put(&scratch, &search.waiting, thread->object, node);
        asks_frames |= !class_extends(node->wait.class, CONCURRENT "FutureTask");
    }
    if (!search.waiting.count)
        return NULL;
    bool whole = !asks_frames || search_frames(&search, graph);
    whole &= search_queues(&search, graph);
    if (!still_looking(graph, true))
        return NULL;
    search.in_wrapper = true;
    search_queues(&search, graph);
    return whole && !has_stuck_fork_join_pool(&search, graph) ? NULL : still_looking(graph, false);
}
