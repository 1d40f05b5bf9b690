/* The JIT compilers, and what their threads are working on. */
#pragma once

#include "hotspot/state.h"

/* The compiler that serves a level of tiered compilation. */
const char *tier_name(struct hotspot *hs, uint64_t level);

bool hotspot_compiling(struct vm *vm, const struct vm_thread *thread,
                       struct vm_compilation *compilation);
