/* The JIT compilers: their threads and queues, the code cache's use, and what makes a method hot.
 */
#pragma once

#include "hotspot/state.h"

/* The compiler that serves a level of tiered compilation. */
const char *tier_name(struct hotspot *hs, uint64_t level);

void add_code_spaces(struct hotspot *hs, struct compiler_state *state);
/* Follows the queues, which say which compilers there are. */
void add_thresholds(struct hotspot *hs, struct compiler_state *state);

bool hotspot_compiling(struct vm *vm, const struct vm_thread *thread,
                       struct vm_compilation *compilation);
void hotspot_compiler_state(struct vm *vm, struct compiler_state *state);
bool hotspot_method_state(struct vm *vm, const struct java_method *method,
                          struct method_state *state);
