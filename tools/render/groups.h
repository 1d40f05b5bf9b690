/* Groups of threads, as an overview that fits a screen or two. */
#pragma once

#include "command/command.h"

void write_groups(struct invocation *call, const struct jvmscope_groups *groups, bool java_only);
/* Adds the key "groups". */
void stream_groups(struct invocation *call, const struct jvmscope_groups *groups, bool java_only);
