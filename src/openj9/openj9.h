/* The back end for Eclipse OpenJ9. */
#pragma once

#include "vm/vm.h"

/* NULL with ERROR_NO_JVM when the target has no OpenJ9. */
struct vm *openj9_open(struct target *target, struct native *native, struct error *error);
