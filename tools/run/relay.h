/* Forwards our signals to the command, and makes jvmscope stop and exit as the command does. */
#pragma once

#include "run/companion.h"

#include <stdbool.h>

struct relay {
    pid_t child;
    int signals;              /* from take_all_signals */
    struct companion witness; /* in our process group, to detect signals sent to the group */
    int stop_request;         /* the job control signal that we have yet to obey, or 0 */
    bool child_stopped, child_ended;
    int status; /* as waitpid gives it, once it has ended */
};

struct relay relay_begin(pid_t child, int signals);
/* Handles the signals that have arrived. */
void relay_serve(struct relay *relay);
void relay_end(struct relay *relay);

/* Dies of the signal, and leaves no core. */
_Noreturn void die_of(int number);
