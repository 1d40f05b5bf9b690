#pragma once

#include "vm/vm.h"

/* Finds the target's JVM and reads its layouts, which needs no pause. vm_begin comes next. */
struct vm *open_vm(struct target *target, struct native *native, struct error *error);
/* Whether the file is the library through which programs start a JVM, of either kind. */
bool is_vm_library(const char *path);
