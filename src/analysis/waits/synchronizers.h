/* The locks of java.util.concurrent, read by their fields. Only their waiters lead to them. */
#pragma once

#include "vm/vm.h"

/* Remembers the synchronizers' queues. Start with `{.vm = vm}`. */
struct parking {
    struct vm *vm;
    struct map queues; /* the synchronizers that have been looked at */
    struct map queued; /* the threads in them */
};

/* Sets the lock that a parked thread waits to acquire, 0 for none. False if unknown. */
bool parked_on(struct parking *parking, addr_t thread, addr_t *lock);
/* Sets the java.lang.Thread that holds it alone, 0 for none. False if unknown. */
bool exclusive_owner(struct vm *vm, addr_t lock, addr_t *owner);

bool is_read_write_lock(struct vm *vm, addr_t lock);
/* Sets whether the thread holds the read half of a read-write lock. False if unknown. */
bool holds_read_lock(struct vm *vm, addr_t lock, addr_t thread, bool *holds);
