/* One run of the command, by a worker process that cleans up after it. */
#pragma once

#include "command/command.h"
#include "run/launch.h"
#include "sweep/variant.h"

struct trial_limits {
    unsigned seconds;
    uint64_t megabytes, threads;
};

enum trial_ending {
    TRIAL_ENDED,
    TRIAL_OUT_OF_TIME,
    TRIAL_OUT_OF_MEMORY,
    TRIAL_OUT_OF_THREADS,
    TRIAL_NOT_RUN, /* `output` says why */
};

/* A run's result. `record` owns the strings and JSON values. */
struct trial {
    enum trial_ending ending;
    int status; /* as waitpid gives it */
    struct trial_limits used;
    const char *output; /* the start of standard output and error */
    /*
     * Reports and crashes, in order: "crash", "headline", "fingerprint", "text" and "thread", as in
     * struct incident, and the name of their "outcome".
     */
    const json_t *incidents;
    json_t *stuck; /* the same for the main thread of a run that was out of time; or NULL */
    json_t *record;
};

struct worker {
    pid_t pid; /* -1 if it could not be started */
    int record;
};

/* The worker ends its run and itself on SIGTERM, and when we die. */
struct worker worker_start(struct invocation *call, const struct variant *variant,
                           const struct trial_limits *limits,
                           const struct inherited_signals *signals);
/* Call it after reaping the worker. Release the result with json_decref(trial.record). */
struct trial worker_result(struct worker worker);
