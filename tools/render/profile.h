/* What `top` says in the terminal and on its page. */
#pragma once

#include "command/command.h"

enum { SHOWN_PERCENT = 1, DETAILED_PERCENT = 5 }; /* of a CPU */

double percent(double part, double whole);
/* How much of the CPUs the process took, and its collector. */
void write_cpu_use(struct output *out, const struct jvmscope_profile *profile);
/* How many frames it has without the C frames that start every Java thread. */
size_t telling_depth(const struct jvmscope_hot_thread *thread,
                     const struct jvmscope_hot_stack *stack);
