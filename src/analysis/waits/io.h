/* Threads that wait for I/O, and the file or peer that each waits for. */
#pragma once

#include "analysis/waits/wait.h"

/* `descriptor` is that of its system call, or -1. */
struct wait io_wait(struct vm *vm, const struct thread *thread, const char *call, int descriptor);
/* Of a virtual thread that is parked until a poller finds its socket ready. */
struct wait polled_wait(struct vm *vm, const struct thread *thread);
/* It may look in /proc, which is slow, for a socket that no Java object describes. */
const char *io_description(struct vm *vm, const struct wait *wait);
