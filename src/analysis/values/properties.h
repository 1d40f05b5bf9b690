/* The system properties, as System.getProperty would give them now. */
#pragma once

#include "vm/vm.h"

struct property {
    const char *name, *value;
};

typedef LIST(struct property) property_list;

/* In the VM's arena. Gives a partial warning when some could not be read. */
property_list read_properties(struct vm *vm);
