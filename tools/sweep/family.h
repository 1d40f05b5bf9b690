/* The processes of a worker's run: its descendants. Orphans among them become its children. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct family_usage {
    uint64_t megabytes; /* resident or swapped, not counting mapped files */
    uint64_t threads;
};

struct family_usage family_usage(void);
/* The deepest descendant that has a JVM, or 0. */
pid_t family_jvm(void);
/* Kills and reaps them all. */
void family_end(void);
/* Removes the file of counters that a HotSpot leaves in /tmp when it is killed. */
void remove_leftovers_of(pid_t pid);
