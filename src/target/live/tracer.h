/* Holds the threads of a process still, and leaves alone those that a stop would harm. */
#pragma once

#include "target/target.h"

struct tracer;

typedef LIST(struct os_thread *) os_thread_pointers;

/*
 * Stops the process as target_pause does, and adds its threads, with their registers, to the list.
 * On failure the result is NULL and the process runs on. The tracer and the list live in the arena.
 */
struct tracer *tracer_stop(struct arena *arena, int pid, int must_stop, const struct cpu *cpu,
                           os_thread_list *threads, struct error *error);
/*
 * For threads that were left asleep and woke: stops each, or leaves it in its new sleep. Exited
 * threads are removed from the tracer's list, which invalidates pointers into that list.
 */
void tracer_catch(struct tracer *tracer, const os_thread_pointers *woken);
/* Whether the thread is still in the sleep in which it was left. */
bool tracer_finds_asleep(const struct tracer *tracer, const struct os_thread *thread);
/* If the thread is again in a sleep that a stop would harm, records that sleep and returns true. */
bool tracer_leave_again(struct tracer *tracer, struct os_thread *thread);
/* The process has threads that were started since it was stopped. */
bool tracer_misses_threads(const struct tracer *tracer);
/* Call it on the thread that called tracer_stop. */
void tracer_release(struct tracer *tracer);
