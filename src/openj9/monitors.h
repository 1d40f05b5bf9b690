#pragma once

#include "vm/vm.h"

bool j9_monitor_owner(struct vm *vm, addr_t object, addr_t *owner);
