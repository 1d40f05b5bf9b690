#pragma once

#include "vm/vm.h"

bool j9_constant(struct vm *vm, const struct java_method *method, uint32_t bci,
                 struct java_constant *constant);
