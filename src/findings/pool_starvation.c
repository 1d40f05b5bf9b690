/* Tasks that wait for other tasks of their own pool, until no worker is left to run those. */
#include "findings/detector.h"
#include "target/redaction.h"
#include "vm/members.h"

/* From a queued task to what it signals: a FutureTask, an adapter, a lambda, a latch, its state. */
enum { SIGNAL_DEPTH = 6, MOST_OBJECTS = 20000 };

static const struct pool *pool_of(const struct inquiry *inquiry, const struct lock *lock)
{
    bool is_pool = lock->kind == WAIT_FUTURE && lock->any_will_do;
    return is_pool ? node_of(inquiry->graph, lock->waiters.items[0])->pool : NULL;
}

bool is_starved_pool(const struct inquiry *inquiry, const struct lock *lock)
{
    const struct pool *pool = pool_of(inquiry, lock);
    bool waits_for_queue = false;
    for (size_t i = 0; pool && i < pool->workers.count; i++) {
        const struct wait_node *node = node_of(inquiry->graph, pool->workers.items[i]);
        waits_for_queue |= node->pool == pool;
        if (node->pool != pool &&
            (node->wait.kind != WAIT_FUTURE || !pool_has_worker(pool, node->wait.holder)))
            return false;
    }
    return waits_for_queue;
}

static void report(struct inquiry *inquiry, const struct pool *pool, bool certain,
                   const char *doubt)
{
    struct vm *vm = inquiry->vm;
    address_list tasks = {0};
    queued_tasks(vm, pool, &tasks);
    const struct java_class *class = object_class(vm, pool->object);
    size_t count = pool->workers.count;
    bool timed = false;
    LIST_EACH (worker, &pool->workers) {
        const struct wait_node *node = node_of(inquiry->graph, *worker);
        timed |= node->wait.timed;
        if (node->is_wrapped) {
            certain = false;
            doubt = "the queued tasks only refer to what they wait for, as wrappers do";
        }
    }
    struct finding *finding = add_finding(
        inquiry, "pool-starvation", timed ? NOTE : PROBLEM, certain,
        "%s of a pool wait%s for tasks in its own queue, which nobody is left to run",
        count == 1 ? "The only worker" : arena_format(&vm->arena, "All %zu workers", count),
        count == 1 ? "s" : "");
    add_threads(inquiry, finding, &pool->workers);
    add_evidence(inquiry, finding, "%s@" ADDR_FORMAT " has %zu task%s queued",
                 class ? class->name : "the pool", pool->object, tasks.count,
                 tasks.count == 1 ? "" : "s");
    add_waits_evidence(inquiry, finding, &pool->workers);
    if (!certain)
        add_evidence(inquiry, finding, "%s", doubt);
    add_next_stack(inquiry, finding, pool->workers.items[0]);
}

/* The one of the `wanted` that is near the task; 0 for none or several. It keeps out of the pool.
 */
static addr_t only_one_reached(struct vm *vm, const struct pool *pool, addr_t task,
                               const struct map *wanted, size_t *visits)
{
    SCRATCH_ARENA(scratch);
    struct map seen = {0};
    map_put(&scratch, &seen, pool->object, vm);
    address_list level = {&task, 1, 1};
    addr_t reached = 0;
    for (int depth = 0; depth < SIGNAL_DEPTH; depth++) {
        address_list next = {0};
        LIST_EACH (object, &level) {
            const struct java_class *class = object_class(vm, *object);
            if (!class || map_get(&seen, *object))
                continue;
            if (++*visits > MOST_OBJECTS || (reached && map_get(wanted, *object)))
                return 0;
            map_put(&scratch, &seen, *object, vm);
            reached = map_get(wanted, *object) ? *object : reached;
            if (class->element_type || class_extends(class, "java.lang.Thread") ||
                class_extends(class, "java.lang.Class"))
                continue;
            struct members members = members_of(vm, *object, class, REFERENCE_MEMBERS);
            for (struct java_value value; next_member(vm, &members, &value);)
                LIST_ADD(&scratch, &next, value_reference(value));
        }
        level = next;
    }
    return reached;
}

/* A task that has several of them has only some context that all share. */
static bool each_has_a_task(struct vm *vm, const struct pool *pool, const struct map *latches)
{
    SCRATCH_ARENA(scratch);
    struct map reached = {0};
    address_list tasks = {0};
    size_t visits = 0;
    queued_tasks(vm, pool, &tasks);
    for (size_t i = 0; i < tasks.count && reached.count < latches->count; i++) {
        addr_t latch = only_one_reached(vm, pool, tasks.items[i], latches, &visits);
        if (latch)
            map_put(&scratch, &reached, latch, vm);
    }
    return reached.count == latches->count;
}

/* Each waits on a latch of its own that a queued task has. One that all share is a start signal. */
static bool waits_on_queued_latches(struct inquiry *inquiry, const struct pool *pool)
{
    struct vm *vm = inquiry->vm;
    SCRATCH_ARENA(scratch);
    struct map latches = {0};
    LIST_EACH (worker, &pool->workers) {
        const struct wait *wait = &node_of(inquiry->graph, *worker)->wait;
        if ((wait->kind != WAIT_PARK && wait->kind != WAIT_NOTIFY) || !wait->class || wait->timed)
            return false;
        map_put(&scratch, &latches, wait->object, vm);
    }
    return latches.count == pool->workers.count && latches.count > 1 &&
           pool_size(vm, pool) == POOL_FULL && each_has_a_task(vm, pool, &latches) &&
           have_stood_still(inquiry, &pool->workers) != PASSED;
}

const char *detect_pool_starvation(struct inquiry *inquiry)
{
    struct vm *vm = inquiry->vm;
    LIST_EACH (lock, &inquiry->graph->locks)
        if (is_starved_pool(inquiry, lock))
            report(inquiry, pool_of(inquiry, lock),
                   pool_size(vm, pool_of(inquiry, lock)) == POOL_FULL,
                   "the pool gets another worker only once its queue is full");
    if (target_is_redacted(vm->target))
        return NULL;
    LIST_EACH (pool, graph_pools(vm, inquiry->graph))
        if (!pool->idle && waits_on_queued_latches(inquiry, pool))
            report(inquiry, pool, false,
                   "queued tasks refer to what each waits on, but other code may signal it too");
    return NULL;
}
