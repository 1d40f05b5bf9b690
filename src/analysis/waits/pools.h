/* Thread pools, found from their workers, and the schedulers of virtual threads. */
#pragma once

#include "analysis/stack/threads.h"

typedef LIST(const struct thread *) thread_pointer_list;

/* A ThreadPoolExecutor, or a library's copy of that class. */
struct pool {
    addr_t object;
    thread_pointer_list workers;
    size_t idle; /* of them, waiting for a task */
};

typedef LIST(struct pool) pool_list;

pool_list find_pools(struct vm *vm, const thread_list *threads);
/* `thread` is a java.lang.Thread. */
bool pool_has_worker(const struct pool *pool, addr_t thread);
/* False when some could not be read, or it is no queue of the JDK's. */
bool queued_tasks(struct vm *vm, const struct pool *pool, address_list *tasks);

enum pool_size {
    POOL_OPEN,     /* it is about to get a worker, or has some that were not found */
    POOL_MAY_GROW, /* if more tasks come than its queue can hold */
    POOL_FULL,
};

enum pool_size pool_size(struct vm *vm, const struct pool *pool);

struct scheduler {
    addr_t object;
    thread_pointer_list mounted; /* the virtual threads that have its carriers */
    bool full;                   /* no carrier is free, and it will start no more */
};

/* The JDK's own. Its object is 0 while it has no carrier. */
struct scheduler find_scheduler(struct vm *vm, const thread_list *threads);
bool is_scheduled_by(struct vm *vm, const struct thread *thread, const struct scheduler *scheduler);
