/* Tries the decoders on a release that was never tested, against what holds in any JVM. */
#pragma once

#include "vm/vm.h"

/*
 * Call after vm_begin. For an untested release it warns, or fails with what the decoders got wrong;
 * it then begins the moment anew, so results from before it are gone. A verdict is kept.
 */
bool vouch_for_vm(struct vm *vm, struct error *error);
