#pragma once

#include "vm/vm.h"

bool j9_fields(struct vm *vm, const struct java_class *class, field_list *fields);
