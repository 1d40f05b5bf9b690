/* What the commands do when memory runs out. */
#pragma once

#include <jvmscope/jvmscope.h>

#define OUT_OF_MEMORY "out of memory; raise the memory limit or ask for less at once"

/* If an allocation has failed, it ends the innermost run_within_memory(), or else the program. */
void *checked(void *allocation) __attribute__((returns_nonnull));
/* jvmscope_escape(), checked. */
char *escaped_if_needed(const char *text, enum jvmscope_escape_mode mode);

/*
 * False if memory ran out during work(argument), which then leaks the few strings and JSON values
 * that it had in hand. Jansson's allocations are checked meanwhile, or it would drop keys.
 */
bool run_within_memory(void (*work)(void *), void *argument);
