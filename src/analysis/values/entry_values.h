/* Works out what a parameter was on entry from the bytecode of its callers. */
#pragma once

#include "analysis/values/scope.h"

/*
 * The value, with status VALUE_ENTRY, when every path to the call agrees on it. The frames are in
 * the VM's arena: what is learnt of one is kept by its address, so that a stack costs linear time.
 */
bool parameter_entry_value(struct vm *vm, const frame_list *frames, size_t index,
                           const struct variable *parameter, struct java_value *value);
