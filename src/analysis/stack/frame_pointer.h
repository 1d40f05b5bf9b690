/* Works out the frame pointer of a thread whose registers are not all known. */
#pragma once

#include "vm/vm.h"

/*
 * Sets fp among the registers of a thread's innermost frame, if a C function further out keeps its
 * frame by it, none in between has saved it, and its value is certain. `depths` is a cache.
 */
void recover_frame_pointer(struct vm *vm, struct registers *registers, struct arena *arena,
                           struct map *depths);
