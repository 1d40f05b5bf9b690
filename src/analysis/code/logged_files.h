/* Libraries of this machine that are proved to be those of an error log. */
#pragma once

#include "log/log.h"

/*
 * A log has no build ids, so a file counts only if its code at the fault is the logged one,
 * or else if its symbols are where the log has them.
 */
struct logged_file {
    const char *name; /* as in a frame */
    const char *path; /* or NULL */
    struct target *target;
    struct native *native;
    addr_t start; /* in that target */
};

struct logged_file open_logged_file(struct vm *vm, const struct error_log *log, const char *name);
void close_logged_file(struct logged_file *file);
/* Adds the function and the line that the log lacks. `is_return` says that it follows a call. */
void complete_place(const struct logged_file *file, struct logged_place *place, bool is_return);
