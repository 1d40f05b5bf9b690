/* What the commands do when memory runs out. */
#pragma once

#include "base/rescue.h"

#include <jvmscope/jvmscope.h>

/* If an allocation has failed, it calls out_of_memory(). */
void *checked(void *allocation) __attribute__((returns_nonnull));
/* jvmscope_escape(), checked. */
char *escaped_if_needed(const char *text, enum jvmscope_escape_mode mode);

/*
 * False if memory ran out during work(argument), which then leaks the few strings and JSON values
 * that it had in hand. Jansson's allocations are checked meanwhile, or it would drop keys.
 */
bool run_within_memory(void (*work)(void *), void *argument);
