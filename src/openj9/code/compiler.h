/* The JIT compiler: what it is working on, and the faults that its code causes on purpose. */
#pragma once

#include "openj9/j9.h"

bool j9_compiling(struct vm *vm, const struct vm_thread *thread,
                  struct vm_compilation *compilation);
void j9_compiler_state(struct vm *vm, struct compiler_state *state);
bool j9_method_state(struct vm *vm, const struct java_method *method, struct method_state *state);
bool j9_expects_fault(struct vm *vm, const struct os_thread *thread);
