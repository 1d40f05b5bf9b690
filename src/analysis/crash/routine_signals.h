/* Tells the signals that are part of a JVM's work from those that a debugger should stop at. */
#pragma once

#include "vm/vm.h"

/* All that can be routine, ending in 0. */
extern const int routine_signals[];

/* The thread is stopped at its signal, which has not been delivered. */
bool is_routine_signal(struct vm *vm, const struct os_thread *thread);
