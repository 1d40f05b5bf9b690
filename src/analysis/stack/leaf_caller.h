/* Works out who called the function that a thread sleeps in, from its stack and the code. */
#pragma once

#include "vm/vm.h"

/*
 * On a CPU that keeps return addresses in a register, a function that calls no other need not store
 * its own. If the innermost frame is such a one, this sets that register where its value is
 * certain.
 */
void recover_link_register(struct vm *vm, struct registers *registers);
