/* Tells an object that the target lacks from an address at which there is none. */
#pragma once

#include "vm/vm.h"

/* The address is in the heap, but the target lacks the header that would be there. */
bool object_is_absent(struct vm *vm, addr_t address);
/* Why a reference to that address leads to no object. */
const char *why_no_object(struct vm *vm, addr_t address);
