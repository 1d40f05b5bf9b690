/* Runs trials side by side. */
#pragma once

#include "sweep/trial.h"

struct pool {
    struct invocation *call;
    unsigned jobs;
    struct trial_limits limits;
    struct inherited_signals signals;
    sigset_t awaited;
    int interruption; /* the signal that asked us to stop, or 0 */
};

struct batch {
    const char *label; /* of the progress bar */
    size_t count;
    void *context;
    /* Sets up to MAX_ADDED_OPTIONS texts, which the pool frees. NULL adds none. */
    void (*options)(void *context, size_t index, char **options);
    /* False ends the batch. The trial is released afterwards. */
    bool (*take)(void *context, size_t index, const struct trial *trial);
};

/* Blocks SIGINT, SIGTERM and the like until pool_end, so that no run is left behind. */
void pool_begin(struct pool *pool);
/* False if it was cut short. No worker remains either way. */
bool pool_run(struct pool *pool, const struct batch *batch);
/* If a signal interrupted the pool, dies of that signal. */
void pool_end(struct pool *pool);
