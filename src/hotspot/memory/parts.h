/* What HotSpot has mapped for its heap, its collector, its classes and its code. */
#pragma once

#include "hotspot/state.h"

void hotspot_memory_parts(struct vm *vm, struct vm_memory *memory);

/* Private to this directory. It needs the claims and the hints of all other parts. */
void claim_collector_tables(struct hotspot *hs, struct vm_memory *memory);
/* The same. The figures of Native Memory Tracking, if that is on. */
void read_tracking(struct hotspot *hs, struct vm_memory *memory);
