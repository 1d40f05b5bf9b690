/* The threads that a pause leaves asleep. They may wake at any time, so their memory is copied. */
#pragma once

#include "target/live/held_memory.h"
#include "target/live/tracer.h"

struct sleepers {
    struct target *target;
    struct tracer *tracer;
    struct arena *arena;
    thread_memory_finder *find;
    void *context;
};

/* As target_hold_sleepers, with the copies in the arena. False if any ran before it was copied. */
bool hold_sleepers(const struct sleepers *sleepers, struct held_memory *held);
/*
 * At the end of a pause: marks those that have woken, and warns of them. `disturbed` says that some
 * ran before they were copied.
 */
void note_woken_sleepers(struct target *target, const struct tracer *tracer, bool disturbed);
void warn_of_woken_threads(const struct target *target);
