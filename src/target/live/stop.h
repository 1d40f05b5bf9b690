/* The steps of stopping one thread, which a pause and a glimpse share. */
#pragma once

#include "target/target.h"

#include <signal.h>

/*
 * Waits for a thread that was interrupted at `since`, and reads its registers or says why there are
 * none. The stop is not consumed. False for a thread that has exited.
 */
bool await_stop(const struct cpu *cpu, struct arena *arena, struct os_thread *thread,
                int64_t since);
/* Ctrl-Z must wait, or it would leave the JVM frozen with us. */
void defer_suspension(sigset_t *before);
/* A join of a tracing thread returns a moment before the kernel has detached its tracees. */
void await_detaching(int tracer);

/*
 * Each stop sends the tracer a SIGCHLD, which wakes another of our threads if the tracer blocks
 * it. This has the kernel drop them at once, unless the program takes an interest in that signal.
 */
void discard_stop_notices(const sigset_t *callers_signals);
