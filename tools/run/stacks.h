/* Mixed stacks in the sanitizers' layout: "    #N 0xPC in FUNCTION FILE:LINE". */
#pragma once

#include "base/list.h"
#include "run/jvm.h"

/* One line of a stack that the sanitizer printed. */
struct printed_frame {
    jvmscope_address pc; /* the return address minus 1, as sanitizers print it */
    const char *rest;    /* what follows the pc, without the newline */
};

struct printed_stack {
    struct arena arena;
    struct printed_frame *items;
    size_t count, capacity;
};

/* False unless the line is a frame's. */
bool printed_stack_add(struct printed_stack *stack, const char *line);
void printed_stack_clear(struct printed_stack *stack);

/*
 * Reads the thread, and sets the incident's `text` and `thread`. `printed` may be empty. Returns
 * the names of the innermost functions, to free(). If the JVM cannot be read, the text is the
 * printed stack and the reason.
 */
char *read_reporting_stack(struct jvm *jvm, pid_t tid, const struct printed_stack *printed,
                           struct incident *incident);
/* Writes a stack that the sanitizer recorded earlier, with the names that can still be known. */
void write_past_stack(struct jvm *jvm, const struct printed_stack *printed, struct output *out);
