#pragma once

#include "vm/vm.h"

bool j9_backtrace(struct vm *vm, addr_t throwable, backtrace_list *places);
