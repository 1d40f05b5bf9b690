/* What `jit` reads, for its two writers. */
#pragma once

#include "command/command.h"

struct jit_report {
    const struct jvmscope_compiler *compiler;
    const struct jvmscope_method_statuses *methods; /* NULL unless one was named */
};

void write_jit_text(struct invocation *call, const void *read);
