#include "analysis/waits/futures.h"

#include "analysis/values/locals.h"
#include "analysis/waits/synchronizers.h"
#include "base/text.h"
#include "target/redaction.h"
#include "vm/objects.h"

#define COMPLETABLE CONCURRENT "CompletableFuture"

enum { MAX_STEPS = 1 << 22, MAX_STAGES = 256 };

struct search {
    struct vm *vm;
    struct arena *scratch;
    struct map waiting; /* the nodes of threads that have no holder yet, by Thread object */
    struct map seen;    /* futures */
    size_t steps;
    /* Where the task at hand is: one of the two. */
    const struct thread *runner;
    const struct pool *pool;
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
    node->others_may_end_it = !is_certain;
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
    LIST_EACH (local, &locals) {
        addr_t object = value_reference(local->value);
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

bool follow_futures(struct vm *vm, struct lock_graph *graph)
{
    SCRATCH_ARENA(scratch);
    struct search search = {.vm = vm, .scratch = &scratch};
    bool asks_frames = false, whole = true;
    LIST_EACH (thread, graph->threads) {
        struct wait_node *node = node_of(graph, thread);
        if (node->wait.kind != WAIT_FUTURE || node->wait.holder)
            continue;
        map_put(&scratch, &search.waiting, thread->object, node);
        asks_frames |= !class_extends(node->wait.class, CONCURRENT "FutureTask");
    }
    if (!search.waiting.count)
        return true;
    LIST_EACH (thread, graph->threads) {
        search.runner = thread;
        whole &= !asks_frames || !is_unwalked(thread);
        for (size_t i = 0; asks_frames && i < thread->frames.count; i++)
            if (thread->frames.items[i].method)
                whole &= add_running(&search, graph, i);
    }
    search.runner = NULL;
    LIST_EACH (pool, graph_pools(vm, graph)) {
        address_list tasks = {0};
        search.pool = pool;
        if (!pool->idle)
            whole &= queued_tasks(vm, pool, &tasks);
        LIST_EACH (task, &tasks)
            add_task(&search, *task);
    }
    for (size_t i = 0; i < search.waiting.capacity; i++) {
        const struct wait_node *node = search.waiting.entries[i].value;
        if (node && !node->wait.holder && !node->pool && !whole)
            return false;
    }
    return true;
}
