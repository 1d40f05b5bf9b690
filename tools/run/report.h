/* Follows the text of one thread's sanitizer report, which comes in many writes. */
#pragma once

#include "run/stacks.h"

struct report {
    char *headline;               /* without colour; NULL outside a report */
    bool wants_stack;             /* the thread's current stack has yet to be written */
    bool has_early_stack;         /* we wrote that stack before the sanitizer could print its own */
    struct printed_stack printed; /* lines that are held back until their stack ends */
};

/* Whether a text holds the first line of a report. */
bool has_headline(const char *text);
/* What to write in place of the text, to free(); or NULL to leave the text unchanged. */
char *report_edit(struct report *report, struct jvm *jvm, pid_t tid, const char *text);
void report_clear(struct report *report);
