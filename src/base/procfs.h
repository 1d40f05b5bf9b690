/* What /proc says of a process. A thread's id works wherever a pid does. */
#pragma once

#include "base/error.h"
#include "base/list.h"

typedef LIST(int) int_list;
typedef int_list tid_list;

/* It is mounted, and its pids are those of our namespace. */
bool proc_is_ours(struct error *error);
/* The whole of /proc/PID/NAME with a terminator added, or NULL. `size` may be NULL. */
char *proc_read(struct arena *arena, int pid, const char *name, size_t *size);
/* A file of one line, in a single read. */
bool proc_read_line(int pid, const char *name, char *line, size_t size);
/* As proc_read, for any file under /proc. */
char *system_read(struct arena *arena, const char *path);
/* What follows "KEY:" in the text of a status file, up to the end of the text; "" when absent. */
const char *status_field(const char *status, const char *key);
long number_in_status(const char *status, const char *key);
/* The kernel's letter for the thread's state: 'X' when it is gone. */
char proc_thread_state(int tid);
/* The entries of a directory of numbers, such as "fd". */
int_list proc_numbers(struct arena *arena, int pid, const char *directory);
tid_list proc_threads(struct arena *arena, int pid);
/* Any thread that has not exited, or 0. */
int proc_living_thread(int pid);

static inline bool state_is_dead(char state)
{
    return state == 'Z' || state == 'X';
}
