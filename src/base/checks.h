/* Things that were looked into, and what to do about those that are wrong. */
#pragma once

#include "base/list.h"

struct check {
    const char *id;
    const char *detail; /* what was found; of a failed check, the cause */
    const char *remedy; /* NULL when it passed */
};

struct checks {
    struct arena *arena;
    LIST(struct check) list;
};

/* The format is the detail's. The id and the remedy are not copied. */
void check_passed(struct checks *checks, const char *id, const char *format, ...) PRINTF_LIKE(3);
void check_failed(struct checks *checks, const char *id, const char *remedy, const char *format,
                  ...) PRINTF_LIKE(4);
