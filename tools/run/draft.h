/* Collects in memory the text that the commands' output functions write. */
#pragma once

#include "command/command.h"

struct draft {
    struct invocation call; /* its `out` and `json` write to the draft */
    char *text;
    size_t size;
};

/* It has the options of `call`, and no colour. */
struct draft *draft_begin(const struct invocation *call, jvmscope_session *session);
/* Frees the draft, and returns its text to free(). */
char *draft_end(struct draft *draft);
