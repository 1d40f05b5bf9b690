/* Threads that are at the same place, doing the same thing. */
#pragma once

#include "analysis/waits/wait.h"

/*
 * Equal for threads in the same state and kind of wait, whose Java frames have the same lines.
 * Native frames count where they are the program's, since the VM's own differ from tier to tier.
 */
uint64_t group_key(struct vm *vm, const struct thread *thread, const struct wait *wait);
/* Leaves in `common` only what the other wait, which is of its kind, has too. */
void merge_waits(struct wait *common, const struct wait *other);
