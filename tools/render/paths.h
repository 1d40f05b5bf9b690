/* Objects of the heap's graph, and paths to them, as every command shows them. */
#pragma once

#include "command/command.h"

/* The object that an expression gives; 0 with an error for anything else. */
jvmscope_address read_object_operand(struct invocation *call, const char *expression,
                                     jvmscope_error *error);

/* A class's name, and its loader if that is given. */
void write_class(struct output *out, const char *name, const char *loader);
/* To the end of the line. Its `via` is left to the caller. */
void write_object(struct output *out, const struct jvmscope_step *step);
void write_path(struct output *out, const struct jvmscope_path *path);
/* A line, unless there are none. */
void write_skipped(struct output *out, uint64_t bytes);

json_t *step_json(const struct jvmscope_step *step);
/* An array of steps. */
json_t *path_json(const struct jvmscope_path *path);
