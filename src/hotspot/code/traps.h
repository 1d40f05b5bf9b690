/* Why optimized code gives up: the traps that C2 plants, and those that a profile records. */
#pragma once

#include "hotspot/state.h"

/* As code_blob's read_trap. */
bool read_trap_request(struct vm *vm, const uint8_t *instruction, size_t length, struct trap *trap);
/* From the profile at that address. */
void read_recorded_traps(struct hotspot *hs, addr_t address, struct method_state *state);
