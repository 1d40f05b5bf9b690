#pragma once

#include "vm/vm.h"

void hotspot_events(struct vm *vm, vm_event_list *events);
