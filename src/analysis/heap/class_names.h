/* Classes by the names that people give, and told apart where a name is not enough. */
#pragma once

#include "base/nearest.h"
#include "vm/vm.h"

/* A flag for each of vm_classes, in the arena. It takes `byte[]` for `[B`. NULL if none has it. */
const bool *classes_named(struct vm *vm, const char *name, struct error *error);
/* Its loader as "pkg.Class@0xADDRESS" or "boot", if another class has the same name; or NULL. */
const char *telling_loader(struct vm *vm, const struct java_class *class);
/* For an error about a class that is not loaded. */
struct nearest nearest_class(struct vm *vm, const char *name);
