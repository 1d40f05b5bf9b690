/* Traces a C function from its start, on a stack that is imagined, to learn its frame's shape. */
#pragma once

#include "vm/tracing.h"

/* A function may align its frame further than a call does, so each such sp has to be tried. */
enum { ENTRY_ALIGNMENTS = 4 };

/* sp on entry, for each of those. Nothing can be mapped there. */
addr_t imagined_entry_sp(const struct cpu *cpu, unsigned alignment);

/*
 * Visits each instruction once. Which path the function took is not known, so it fails unless sp
 * is the same on all of them. It also fails if `visit` does.
 */
bool trace_function(struct vm *vm, struct range function, struct registers entry,
                    bool (*visit)(void *visitor, const struct trace *trace), void *visitor);
