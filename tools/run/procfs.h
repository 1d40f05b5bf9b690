/* What /proc says of the command's processes. Any of them may be gone at any time. */
#pragma once

#include "command/output.h"

#include <sys/types.h>

/* A whole file, to free(); NULL if it cannot be opened. `size` may be NULL. */
char *proc_text(pid_t pid, const char *name, size_t *size);
/* The numbered entries of a directory, ending in -1. Free the array. */
int *proc_numbers(pid_t pid, const char *directory);
/* The number after a label of the "status" file, such as "Tgid"; or 0. */
long proc_status_number(pid_t pid, const char *label);
/* The same, in a text that may be NULL. */
long status_number(const char *status, const char *label);
bool proc_catches_signal(pid_t pid, int signal);
/* Numbered as in proc(5). */
enum stat_field { STAT_FLAGS = 9, STAT_ARGUMENTS_START = 48, STAT_ARGUMENTS_END = 49 };
uint64_t proc_stat_field(pid_t pid, enum stat_field number);

/* The path of the first mapped file that `matches`, to free(); or NULL. */
char *proc_mapped_file(pid_t pid, bool (*matches)(const char *path));
bool proc_has_jvm(pid_t pid);
/* Whether the code at an address is the C library's. */
bool proc_is_c_library(pid_t pid, uint64_t address);
/* Whether it is a fork with one thread that has not gone on to run a program. */
bool proc_is_bare_fork(pid_t pid);
/* A variable of the environment that it started with, to free(); or NULL. */
char *proc_variable(pid_t pid, const char *name);

static inline const char *file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static inline bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}
