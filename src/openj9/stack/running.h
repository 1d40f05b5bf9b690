/*
 * Finds the top Java frame of a thread that is running Java code. The state that it last saved may
 * be out of date and still look whole, so each place that could hold the truth is tried in turn.
 */
#pragma once

#include "openj9/stack/java_stack.h"

/* Where the thread is, as the native unwinder has found it. */
struct running {
    addr_t thread;
    addr_t machine_sp;                 /* of the routine that entered Java from C */
    const struct registers *registers; /* of the first frame that is not C; NULL when unknown */
    bool interrupted;
    const struct frame *callee; /* the interpreter's, if this one called it; or NULL */
};

/* The cursor starts at the thread's saved state. False, with no change, when nothing fits. */
bool find_top_frame(struct j9 *j9, const struct running *running, struct java_cursor *cursor);

/* Looks up the stack for any frame whose callers can be followed. Frames above it are lost. */
bool find_any_frame(struct j9 *j9, const struct running *running, struct java_cursor *cursor);
