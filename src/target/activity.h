/* What the kernel knows of a thread besides its registers. Each kind of target has only some. */
#pragma once

#include "base/map.h"
#include "target/target.h"

struct system_call target_system_call(struct target *target, const struct os_thread *thread);
/* A live thread's is that of now, so this needs no pause. */
bool target_cpu_time(const struct target *target, const struct os_thread *thread,
                     uint64_t *microseconds);
/* The descriptor that the call waits on, or -1. */
int target_call_descriptor(struct target *target, const struct system_call *call);
/* What that is open on, as /proc spells it: a path, "socket:[INODE]" and so on. Or NULL. */
const char *target_descriptor(const struct target *target, struct arena *arena,
                              const struct os_thread *thread, int descriptor);

/* For a capture: notes all of the above in each thread. `sockets` is from read_sockets. */
void target_note_activity(struct target *target, const struct map *sockets);
/* Leaves what says where a thread waits, and takes out paths and the program's arguments. */
void redact_activity(const struct cpu *cpu, struct os_thread *thread);
