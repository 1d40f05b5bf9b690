/* The faults that HotSpot causes on purpose. */
#pragma once

#include "hotspot/state.h"

bool hotspot_expects_fault(struct vm *vm, const struct os_thread *thread);
