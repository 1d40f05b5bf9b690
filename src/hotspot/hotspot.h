#pragma once

#include "vm/vm.h"

/* NULL with ERROR_NO_JVM when the target has no HotSpot. */
struct vm *hotspot_open(struct target *target, struct native *native, struct error *error);
