#pragma once

#include "analysis/code/machine_code.h"

/*
 * A method's bytecode, with its constants resolved. With a `current` other than NO_BCI, only that
 * instruction and at most `context` on each side. Code that cannot be read gives a partial warning.
 */
struct listing list_bytecode(struct vm *vm, const struct java_method *method, int32_t current,
                             size_t context);

/* One instruction as in a listing; only its name if its constant cannot be read. Or else NULL. */
const char *bytecode_text(struct vm *vm, const struct java_method *method, int32_t bci);
