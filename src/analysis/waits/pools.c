#include "analysis/waits/pools.h"

#include "analysis/stack/java_threads.h"
#include "analysis/waits/synchronizers.h"
#include "base/text.h"
#include "vm/members.h"

enum { MOST_WRAPPERS = 2, WORKER_COUNT_MASK = (1 << 29) - 1, MAX_TASKS = 1 << 20 };

/* A thread factory may have wrapped the worker in a Runnable of its own. */
static addr_t worker_in(struct vm *vm, addr_t task, addr_t thread, int wrappers)
{
    const struct java_class *class = object_class(vm, task);
    if (!class || class->element_type)
        return 0;
    if (ends_with(class->name, "ThreadPoolExecutor$Worker"))
        return object_reference(vm, task, "thread") == thread ? task : 0;
    struct members members = members_of(vm, task, class, REFERENCE_MEMBERS);
    addr_t worker = 0;
    for (struct java_value value; wrappers && !worker && next_member(vm, &members, &value);)
        worker = worker_in(vm, value_reference(value), thread, wrappers - 1);
    return worker;
}

pool_list find_pools(struct vm *vm, const thread_list *threads)
{
    SCRATCH_ARENA(scratch);
    pool_list pools = {0};
    struct map indices = {0};
    LIST_EACH (thread, threads) {
        const struct frame *loop =
            find_java_frame(thread, "ThreadPoolExecutor", "runWorker", SIZE_MAX);
        addr_t task = loop && !thread->is_virtual ? java_thread_task(vm, thread->object) : 0;
        addr_t object =
            object_reference(vm, worker_in(vm, task, thread->object, MOST_WRAPPERS), "this$0");
        if (!object)
            continue;
        const size_t *index = map_get(&indices, object);
        if (!index) {
            map_put(&scratch, &indices, object,
                    index = arena_copy(&scratch, &pools.count, sizeof *index));
            LIST_ADD(&vm->arena, &pools, (struct pool){.object = object});
        }
        LIST_ADD(&vm->arena, &pools.items[*index].workers, thread);
        pools.items[*index].idle +=
            find_java_frame(thread, "ThreadPoolExecutor", "getTask", SIZE_MAX) != NULL;
    }
    return pools;
}

bool pool_has_worker(const struct pool *pool, addr_t thread)
{
    LIST_EACH (worker, &pool->workers)
        if ((*worker)->object == thread)
            return true;
    return false;
}

static bool read_linked(struct vm *vm, struct java_value node, address_list *tasks)
{
    for (size_t i = 0; value_reference(node) && i < MAX_TASKS; i++) {
        addr_t task = object_reference(vm, node.bits, "item");
        if (task)
            LIST_ADD(&vm->arena, tasks, task);
        struct java_value next = object_field(vm, node.bits, "next");
        /* A node that has been taken out points to itself. */
        if (next.bits == node.bits)
            return false;
        node = next;
    }
    return value_is_known(&node) && !node.bits;
}

static bool read_array(struct vm *vm, addr_t array, address_list *tasks)
{
    const struct java_class *class = object_class(vm, array);
    if (!class || class->element_type != JAVA_REFERENCE)
        return false;
    struct members members = members_of(vm, array, class, REFERENCE_MEMBERS);
    bool whole = members.whole && members.end <= MAX_TASKS;
    for (struct java_value value; whole && next_member(vm, &members, &value);) {
        whole = value_is_known(&value);
        if (value_reference(value))
            LIST_ADD(&vm->arena, tasks, value.bits);
    }
    return whole;
}

bool queued_tasks(struct vm *vm, const struct pool *pool, address_list *tasks)
{
    static const struct {
        const char *class, *field;
        bool linked;
    } queues[] = {{CONCURRENT "LinkedBlockingQueue", "head", true},
                  {CONCURRENT "LinkedBlockingDeque", "first", true},
                  {CONCURRENT "LinkedTransferQueue", "head", true},
                  {CONCURRENT "ArrayBlockingQueue", "items", false},
                  {CONCURRENT "PriorityBlockingQueue", "queue", false},
                  {CONCURRENT "ScheduledThreadPoolExecutor$DelayedWorkQueue", "queue", false}};
    addr_t queue = object_reference(vm, pool->object, "workQueue");
    const struct java_class *class = object_class(vm, queue);
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        if (!class_extends(class, queues[i].class))
            continue;
        struct java_value start = inherited_field(vm, queue, queues[i].class, queues[i].field);
        return queues[i].linked ? read_linked(vm, start, tasks)
                                : read_array(vm, value_reference(start), tasks);
    }
    return class_extends(class, CONCURRENT "SynchronousQueue");
}

static int64_t int_field(struct vm *vm, addr_t object, const char *name)
{
    struct java_value value = object_field(vm, object, name);
    return value_is_known(&value) ? (int32_t)value.bits : INT64_MAX;
}

enum pool_size pool_size(struct vm *vm, const struct pool *pool)
{
    int64_t count = (int64_t)pool->workers.count;
    int64_t control = int_field(vm, object_reference(vm, pool->object, "ctl"), "value");
    if ((control & WORKER_COUNT_MASK) != count ||
        count < int_field(vm, pool->object, "corePoolSize"))
        return POOL_OPEN;
    addr_t queue = object_reference(vm, pool->object, "workQueue");
    const struct java_class *class = object_class(vm, queue);
    bool never_refuses = class && is_jdk_class(class->name) &&
                         !equals(class->name, CONCURRENT "ArrayBlockingQueue") &&
                         int_field(vm, queue, "capacity") >= INT32_MAX;
    return never_refuses || count >= int_field(vm, pool->object, "maximumPoolSize") ? POOL_FULL
                                                                                    : POOL_MAY_GROW;
}

struct scheduler find_scheduler(struct vm *vm, const thread_list *threads)
{
    struct scheduler scheduler = {0};
    size_t carriers = 0;
    LIST_EACH (thread, threads) {
        if (thread->is_virtual ||
            !class_extends(object_class(vm, thread->object), "jdk.internal.misc.CarrierThread"))
            continue;
        scheduler.object = object_reference(vm, thread->object, "pool");
        carriers++;
        /* A mounted thread is listed right after its carrier. */
        if (thread + 1 < threads->items + threads->count && thread[1].carrier == thread->tid)
            LIST_ADD(&vm->arena, &scheduler.mounted, thread + 1);
    }
    scheduler.full = carriers && scheduler.mounted.count == carriers &&
                     (int64_t)carriers >= int_field(vm, scheduler.object, "parallelism");
    return scheduler;
}

bool is_scheduled_by(struct vm *vm, const struct thread *thread, const struct scheduler *scheduler)
{
    return object_reference(vm, thread->object, "scheduler") == scheduler->object;
}
