/* Holds every thread of a process still. */
#pragma once

#include "target/target.h"

struct tracer;

/*
 * Stops the process and adds its threads, with their registers, to the list. On failure the
 * result is NULL and the process runs on. The tracer and the list live in the arena.
 */
struct tracer *tracer_stop(struct arena *arena, int pid, const struct arch *arch,
                           os_thread_list *threads, struct error *error);
/* Call it on the thread that called tracer_stop. */
void tracer_release(struct tracer *tracer);
