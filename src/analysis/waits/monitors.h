/* What a frame's record of a monitor means: having one is not the same as owning it. */
#pragma once

#include "analysis/stack/threads.h"

enum hold {
    HOLD_LOCKED,
    HOLD_BLOCKED,    /* the thread is trying to enter it */
    HOLD_WAITING,    /* wait() has released it */
    HOLD_ELIMINATED, /* no other thread can see it */
    HOLD_UNKNOWN,    /* the thread is blocked or waiting, maybe on this one */
};

/* By its Thread.State. Timed waits count. */
bool is_waiting(const struct thread *thread);
bool is_blocked(const struct thread *thread);

enum hold hold_of(struct vm *vm, const struct thread *thread, const struct frame_lock *lock);
const char *hold_name(enum hold hold);
