/* Has a sanitizer's runtime loaded first in the command's JVMs; preloader/only_jvms.c does the
 * rest. */
#pragma once

#define RUNTIME_VARIABLE "JVMSCOPE_PRELOAD"

/* Changes our own environment. Without that module, every program loads the runtime. */
void preload_into_jvms(const char *runtime);
