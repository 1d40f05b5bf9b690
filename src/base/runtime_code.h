/* Tells by its names the code that is not the program's own. A module or function may be NULL. */
#pragma once

#include "base/common.h"

/* The C library, the loader, or the runtime of C++ or Rust: how a process gets to `abort`. */
bool is_runtime_code(const char *module, const char *function);
bool is_loader(const char *module);
/* The launcher, the VM, or a library of the JDK's classes. */
bool is_jdk_library(const char *module);
bool is_jdk_class(const char *name);

static inline bool is_platform_library(const char *module)
{
    return is_runtime_code(module, NULL) || is_jdk_library(module);
}
