/* The VM's counters, brought up to the moment where the target tells when that was. */
#pragma once

#include "vm/vm.h"

/* Gives why there are none, or NULL. */
const char *read_counters(struct vm *vm, struct vm_counters *counters);
/* For how long collections have stopped the program, the one that is under way included. */
double seconds_collecting(const struct vm_counters *counters);
uint64_t count_collections(const struct vm_counters *counters, bool only_full);
/* The part in use of the heap, or of its old generation if that is more. */
double heap_fullness(const struct vm_counters *counters);
