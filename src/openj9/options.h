/* How the VM was started. */
#pragma once

#include "vm/vm.h"

const char *j9_collector(struct vm *vm);
const char *j9_command_line(struct vm *vm);
void j9_flags(struct vm *vm, flag_list *flags);

/* OpenJ9 has no table of flags, only options: "-XX:+A" is A, true; "-Xmx64m" is Xmx, 64m. */
struct vm_flag option_as_flag(struct arena *arena, const char *option);
