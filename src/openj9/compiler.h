/* The JIT compiler: what it is working on, and the faults that its code causes on purpose. */
#pragma once

#include "openj9/j9.h"

bool j9_compiling(struct vm *vm, const struct vm_thread *thread,
                  struct vm_compilation *compilation);
bool j9_expects_fault(struct vm *vm, const struct os_thread *thread);
