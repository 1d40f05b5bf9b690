/* Interleaves a thread's Java stack with its C stack. */
#pragma once

#include "vm/vm.h"

void j9_walk_begin(struct vm *vm, struct walk *walk);
enum vm_step j9_walk_step(struct vm *vm, struct walk *walk);
bool j9_walk_resume(struct vm *vm, struct walk *walk);
