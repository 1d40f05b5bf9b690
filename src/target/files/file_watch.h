/*
 * A read of a mapped file that has shrunk, or whose disk has failed, raises SIGBUS. While a file is
 * watched, such a read gives zeros instead and marks the file, so that no read has to be checked.
 */
#pragma once

#include "target/target.h"

#include <sys/stat.h>

#define FILE_CHANGED                                                                               \
    "%s shrank, changed or became unreadable while it was being read, so nothing from it can be "  \
    "trusted; try again once nothing is writing to it"

/* False for lack of memory. */
bool file_watch_begin(const struct local_file *file, const struct stat *status);
/* This and the rest pass over a file that is not watched. */
void file_watch_end(const struct local_file *file);
bool file_has_changed(const struct local_file *file);

/* Says that the target's answers rest on the file. Its path lasts until it is closed. */
void target_rely_on(struct target *target, const struct local_file *file);

/* Asking the file system takes a call for each file, but finds changes that raised no signal. */
enum file_check { CHECK_FAULTS, CHECK_FILE_SYSTEM };

/* "cause; remedy" if one of those files has changed, or NULL. It does not allocate. */
const char *target_changed_file(const struct target *target, enum file_check check);
/* Fails if so, unless the target is live: then its memory does not come from files. */
bool target_check_files(const struct target *target, enum file_check check, struct error *error);
/* Fails if the path leads to the target's core or to a file that it maps or relies on. */
bool target_check_output(const struct target *target, const char *path, struct error *error);
