/* The text of `crash`, for other commands to show. */
#pragma once

#include "command.h"

/* As a command's `read`, for a crash that has been found. NULL is passed on as a failure. */
const void *read_crash_screen(struct invocation *call, const struct jvmscope_crash *crash,
                              jvmscope_error *error);
void write_crash_screen(struct invocation *call, const void *read);
