/* The descendants of a worker, which are its run's processes. Their orphans become its children. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct family_usage {
    uint64_t megabytes; /* resident or swapped, files apart */
    uint64_t threads;
};

struct family_usage family_usage(void);
/* The youngest that has a JVM, or 0. */
pid_t family_jvm(void);
/* Kills and reaps them all. */
void family_end(void);
/* Removes the file of counters that a HotSpot leaves in /tmp when it is killed. */
void remove_leftovers_of(pid_t pid);
