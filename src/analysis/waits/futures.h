/* Who has to run for a future to be done. Most futures do not know, so this starts from tasks. */
#pragma once

#include "analysis/waits/locks.h"

/*
 * For the graph's threads that wait for a future with no holder: sets the thread that runs its
 * task, or the pool in whose queue that is. Gives a thread whose task may be among some that could
 * not be seen, or NULL.
 */
const struct thread *follow_futures(struct vm *vm, struct lock_graph *graph);
