/* Questions about the command's processes. Any of them may be gone at any time. */
#pragma once

#include "base/procfs.h"

#include <sys/types.h>

/* The number after a label of the "status" file, such as "Tgid"; or 0. */
long proc_status_number(pid_t pid, const char *label);
bool proc_catches_signal(pid_t pid, int signal);
/* Numbered as in proc(5). */
enum stat_field { STAT_FLAGS = 9, STAT_ARGUMENTS_START = 48, STAT_ARGUMENTS_END = 49 };
uint64_t proc_stat_field(pid_t pid, enum stat_field number);

/* The path of the first mapped file that `matches`, or NULL. */
const char *proc_mapped_file(struct arena *arena, pid_t pid, bool (*matches)(const char *path));
bool proc_has_jvm(pid_t pid);
/* Whether the code at an address is the C library's. */
bool proc_is_c_library(pid_t pid, uint64_t address);
/* Whether it is a fork with one thread that has not gone on to run a program. */
bool proc_is_bare_fork(pid_t pid);
/* Whether its standard error is the same file as ours. */
bool proc_shares_our_errors(pid_t pid);
/* A variable of the environment that it started with, or NULL. */
const char *proc_variable(struct arena *arena, pid_t pid, const char *name);
