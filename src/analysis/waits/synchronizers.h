/* The locks of java.util.concurrent, read by their fields. Only their waiters lead to them. */
#pragma once

#include "vm/vm.h"

#define CONCURRENT "java.util.concurrent."

/* What the thread has named as the reason for its parking, or 0. */
addr_t park_blocker(struct vm *vm, addr_t thread);
/* Sets the lock that a parked thread waits to acquire, 0 for none. False if unknown. */
bool parked_on(struct vm *vm, addr_t thread, addr_t *lock);
/* Sets the java.lang.Thread that holds it alone, 0 for none. False if unknown. */
bool exclusive_owner(struct vm *vm, addr_t lock, addr_t *owner);

bool is_read_write_lock(struct vm *vm, addr_t lock);
/* Sets whether the thread holds the read half of a read-write lock. False if unknown. */
bool holds_read_lock(struct vm *vm, addr_t lock, addr_t thread, bool *holds);
/* The thread that took the read half first, while it holds it; or 0. */
addr_t first_reader(struct vm *vm, addr_t lock);
/* The threads that wait for it, first to last. One that is only just joining may be missing. */
address_list threads_in_line(struct vm *vm, addr_t lock);
/* The thread that a release wakes, or 0. Those behind it sleep on until it has had its turn. */
addr_t next_in_line(struct vm *vm, addr_t lock);
