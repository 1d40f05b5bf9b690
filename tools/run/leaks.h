/* Sets LeakSanitizer up to report a JNI library's leaks, and none of the JVM's own. */
#pragma once

#include <stdbool.h>

/* Whether the sanitizers' options, or the runtime (or NULL) that is preloaded, ask for a check. */
bool leaks_are_wanted(const char *runtime);
/* The runtime that checks for leaks alone; or NULL if our environment preloads a sanitizer's. */
const char *leak_runtime(void);
/*
 * Changes our own environment. Returns the temporary file of suppressions, to unlink and free();
 * or NULL, with errno set.
 */
char *check_for_leaks(void);
