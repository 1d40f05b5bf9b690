/* Where a Throwable was made. All of it is in the VM's arena. */
#pragma once

#include "vm/vm.h"

struct trace_line {
    const char *class, *method;
    const char *file; /* or NULL */
    int line;         /* or 0 */
};

typedef LIST(struct trace_line) trace_line_list;

/* As getStackTrace() would give it. False if it cannot be read. */
bool read_trace(struct vm *vm, addr_t throwable, trace_line_list *lines);
/* As getCause() has it, but the Throwable itself where none has been set. */
struct java_value read_cause(struct vm *vm, addr_t throwable);
