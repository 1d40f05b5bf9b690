/* `why` on several targets. */
#pragma once

#include "command/command.h"

/* Reads them on all cores, and writes those with the same cause as one. Returns the exit code. */
int group_by_cause(struct invocation *call);
