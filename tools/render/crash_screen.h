/* What `crash` shows, which `run` shows too. */
#pragma once

#include "command/command.h"

/* As a command's `read`, for a crash that has been found. NULL is passed on as a failure. */
const void *read_crash_screen(struct invocation *call, const struct jvmscope_crash *crash,
                              jvmscope_error *error);

struct crash_parts {
    bool causes, locals;
    bool machine; /* the instruction, the registers and the VM's events */
};

/* The same, whatever the options. */
const void *read_crash_parts(struct invocation *call, const struct jvmscope_crash *crash,
                             struct crash_parts parts, jvmscope_error *error);
void write_crash_screen(struct invocation *call, const void *read);
void stream_crash_screen(struct invocation *call, const void *read);
