#include "base/rescue.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__thread struct rescue_step *rescue_steps __attribute__((tls_model("initial-exec")));

void out_of_memory(void)
{
    while (rescue_steps) {
        const struct rescue_step *step = rescue_steps;
        rescue_step_end(step);
        if (!step->undo)
            _longjmp(step->argument, 1);
        step->undo(step->argument);
    }
    fputs("jvmscope: " OUT_OF_MEMORY_TEXT "\n", stderr);
    exit(EXIT_FAILURE);
}

void close_descriptor(const int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
}

bool within_memory(void (*work)(void *), void *argument)
{
    IF_OUT_OF_MEMORY ()
        return false;
    work(argument);
    return true;
}
