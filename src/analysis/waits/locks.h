/* One graph of who waits for whom, and its cycles. All of it is in the VM's arena. */
#pragma once

#include "analysis/waits/pools.h"
#include "analysis/waits/wait.h"

/* Anything that a thread can wait for, and that some thread has to give up or finish. */
struct lock {
    enum wait_kind kind;
    /* As in struct wait; or the pool or the scheduler, where `any_will_do`. */
    addr_t object;
    const struct thread *owner;
    const char *owner_name;      /* also of an owner that has ended; NULL when there is none */
    bool owner_unknown;          /* it may be held, but nothing says by whom */
    bool any_will_do;            /* the `readers` are workers, and one that is free ends the wait */
    const struct thread *heir;   /* has been woken to take a free lock, and has no carrier */
    thread_pointer_list readers; /* that share a read lock */
    thread_pointer_list waiters; /* that want to acquire it */
    thread_pointer_list sleepers; /* in Object.wait(): they neither hold nor want it */
};

struct wait_node {
    struct wait wait;
    const struct pool *pool; /* in whose queue the task of its future is, or NULL */
    bool others_may_end_it;  /* as anyone may complete a CompletableFuture */
    bool is_wrapped;         /* the queued task only refers to its future's task */
    bool behind_timed;       /* a reader, held back only by writers that will give up */
};

/* The thread waits for the lock, which the next link's thread holds. */
struct deadlock_link {
    const struct thread *thread;
    size_t lock;
};

typedef LIST(struct deadlock_link) deadlock;

struct lock_graph {
    const thread_list *threads;
    struct wait_node *nodes; /* one for each */
    LIST(struct lock) locks; /* monitors and concurrent locks first */
    LIST(deadlock) deadlocks;
    struct map by_object; /* the threads */
    const pool_list *pools;
    struct scheduler scheduler;
    bool checked;        /* every wait that was seen was followed */
    unsigned unfollowed; /* a bit for each kind that was not, or that could not be seen */
};

/* Gives a partial warning for each thing that could not be read. The list outlives the graph. */
struct lock_graph read_locks(struct vm *vm, const thread_list *threads);
/* Of all threads. Unmounted ones that are many are left unwalked, and so are their monitors. */
struct lock_graph *read_graph_quickly(struct vm *vm);
/* Found on first use. */
const pool_list *graph_pools(struct vm *vm, struct lock_graph *graph);

static inline struct wait_node *node_of(const struct lock_graph *graph, const struct thread *thread)
{
    return &graph->nodes[thread - graph->threads->items];
}

/* A monitor or a lock of java.util.concurrent. */
static inline bool is_java_lock(const struct lock *lock)
{
    return lock->kind == WAIT_MONITOR || lock->kind == WAIT_CONCURRENT;
}

/* Finds the cycles. A wait with a time limit is in none, unless it is for a Java lock. */
void find_deadlocks(struct arena *arena, struct lock_graph *graph);
