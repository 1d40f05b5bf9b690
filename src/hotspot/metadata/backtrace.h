#pragma once

#include "vm/vm.h"

bool hotspot_backtrace(struct vm *vm, addr_t throwable, backtrace_list *places);
