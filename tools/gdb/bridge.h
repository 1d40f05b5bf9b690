/* What the gdb plug-in needs in C, beside libjvmscope. Only the plug-in calls these. */
#pragma once

#include <jvmscope/jvmscope.h>

enum { BRIDGE_OUT_OF_MEMORY = -1 };

/* Runs a command on the session, and returns its exit code, or that. The caller frees both texts.
 */
int bridge_run(jvmscope_session *session, int argc, char **argv, char **out, char **err);

/* A value as every front end words it. The caller frees it. NULL for lack of memory. */
char *bridge_value_line(const jvmscope_value *value);

/* As the CPU sees it, any function of up to five integers and pointers is one of these. */
typedef uintptr_t bridge_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

/*
 * Calls a function so that a crash in it does not end gdb. Returns 0, or else the signal, after
 * which nothing that the function was working on may be used again.
 */
int bridge_call(bridge_function *function, uintptr_t *result, uintptr_t a, uintptr_t b, uintptr_t c,
                uintptr_t d, uintptr_t e);
