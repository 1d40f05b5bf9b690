/* The caller of a function that has no unwind data and never returns, as in a Rust panic. */
#pragma once

#include "vm/vm.h"

/* The pc is a return address. The registers change only on success. */
bool step_by_prologue(struct vm *vm, struct registers *registers);
