/* What a thread waits for in a system call: one of the C library's locks, a thread, or I/O. */
#pragma once

#include "analysis/waits/wait.h"

/* Outside native methods, sleeps on conditions are the VM's idle services, and are left out. */
struct wait native_wait(struct vm *vm, const struct thread *thread, bool in_native_method);
/* False where the target lacks the call of a thread that may be in one. */
bool can_see_native_wait(struct vm *vm, const struct thread *thread);
