/* Readies the threads that a pause left asleep, so that they can be walked like stopped ones. */
#pragma once

#include "vm/vm.h"

/*
 * Call it right after the pause's vm_begin. True if there were any: then what the VM has read may
 * be out of date, and the moment has to begin anew.
 */
bool prepare_sleepers(struct vm *vm);
