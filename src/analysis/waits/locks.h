/* Who holds which lock, who waits for it, and the deadlocks. All of it is in the VM's arena. */
#pragma once

#include "analysis/stack/threads.h"

typedef LIST(const struct thread *) thread_pointer_list;

struct lock {
    addr_t object;   /* the monitor's object, or the synchronizer behind a concurrent lock */
    bool concurrent; /* of java.util.concurrent, not a monitor */
    const struct thread *owner;
    const char *owner_name;       /* also of an owner that has ended; NULL when there is none */
    bool owner_unknown;           /* it may be held, but nothing says by whom */
    thread_pointer_list readers;  /* that share a read lock */
    thread_pointer_list waiters;  /* that want to acquire it */
    thread_pointer_list sleepers; /* in Object.wait(): they neither hold nor want it */
};

/* The thread waits for the lock, which the next link's thread holds. */
struct deadlock_link {
    const struct thread *thread;
    size_t lock;
};

typedef LIST(struct deadlock_link) deadlock;

struct lock_graph {
    LIST(struct lock) locks;
    LIST(deadlock) deadlocks;
    bool checked; /* every wait was followed, so there are no other deadlocks */
};

/* Gives a partial warning for each thing that could not be read. */
struct lock_graph read_locks(struct vm *vm, const thread_list *threads);

/* Finds the cycles among the locks' waiters, owners and readers, which are all in `threads`. */
void find_deadlocks(struct arena *arena, const thread_list *threads, struct lock_graph *graph);
