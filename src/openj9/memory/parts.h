/* What OpenJ9 has taken for its heap, its collector, its classes, its code and its Java stacks. */
#pragma once

#include "vm/vm.h"

void j9_memory_parts(struct vm *vm, struct vm_memory *memory);
