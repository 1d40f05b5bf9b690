/* The compiler's threads and its queue, which the DDR blob does not describe. */
#pragma once

#include "openj9/metadata/methods.h"

static inline struct vm_compilation j9_compilation(const struct j9_method *method, const char *tier)
{
    return (struct vm_compilation){&method->java, tier, NO_BCI, NOT_RECORDED, NOT_RECORDED};
}

/* Adds the threads and the queue, or a warning. */
void j9_read_queue(struct j9 *j9, struct compiler_state *state);
/* The level at which a thread is compiling the method, or NULL. */
const char *j9_tier_in_progress(struct j9 *j9, addr_t thread, const struct j9_method *method);
