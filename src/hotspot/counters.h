/* The counters that jstat shows. */
#pragma once

#include "hotspot/state.h"

/* False when the VM keeps none of that name. */
bool read_counter(struct hotspot *hs, const char *name, uint64_t *value);
const char *hotspot_counters(struct vm *vm, struct vm_counters *counters);
