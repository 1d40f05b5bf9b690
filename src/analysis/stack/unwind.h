/* The one loop that walks a stack, asking the VM or the native unwinder for each next frame. */
#pragma once

#include "vm/vm.h"

/* Walks from the walk's registers, or if it has none from what the VM has recorded. */
void unwind(struct vm *vm, struct walk *walk);
/* The same, for what supervises the walks to call. */
void unwind_directly(struct vm *vm, struct walk *walk);
