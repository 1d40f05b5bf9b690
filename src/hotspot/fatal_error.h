/* What HotSpot recorded, or printed, as it gave up. */
#pragma once

#include "vm/vm.h"

bool hotspot_fatal_error(struct vm *vm, struct vm_fatal_error *fatal);

/* The message with which JNI's FatalError, or a failed JNI check, aborted the VM; or NULL. */
const char *jni_fatal_message(struct vm *vm, const struct module *libjvm);
