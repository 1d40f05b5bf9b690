/* Starts the command under the seccomp filter of listener.h. */
#pragma once

#include "run/companion.h"
#include "run/listener.h"

#include <jvmscope/jvmscope.h>

#include <signal.h>

/* What the command is to inherit, from before take_all_signals. */
struct inherited_signals {
    sigset_t blocked;
    struct sigaction on_child;
};

struct launch_plan {
    char *const *command;
    const char *preload; /* or NULL */
    struct inherited_signals signals;
};

struct launch {
    pid_t pid;
    struct listener listener;
    struct companion keeper; /* lets the filtered calls through after we exit */
};

enum launch_result { LAUNCHED, LAUNCH_NO_FILTER, LAUNCH_NOT_FOUND, LAUNCH_FAILED };

/* Blocks every signal, and returns a signalfd that reads them; or -1. */
int take_all_signals(struct inherited_signals *before);

/* Orphans of the command become our children, since Yama lets only an ancestor read a process. */
enum launch_result launch_command(const struct launch_plan *plan, struct launch *launch,
                                  jvmscope_error *error);
/* Replaces us by the command, with no filter. Returns only on failure. */
enum launch_result become_command(const struct launch_plan *plan, jvmscope_error *error);
/* Leaves any filtered processes that remain to the keeper. */
void launch_end(struct launch *launch);
