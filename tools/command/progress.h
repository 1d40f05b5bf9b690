/* A progress bar on a terminal. Anywhere else, and for work that ends quickly, it shows nothing. */
#pragma once

#include "command/output.h"

struct progress {
    int descriptor; /* -1 when nothing is shown */
    const char *label;
    int64_t next_draw; /* in milliseconds */
    bool drawn;
};

struct progress progress_begin(const struct output *err, const char *label);
/* A jvmscope_progress for a struct progress. It never blocks, so it cannot hold a JVM paused. */
void progress_show(void *context, uint64_t done, uint64_t total);
/* Erases the bar. It may be shown again afterwards. */
void progress_end(struct progress *progress);
