/* What the notes of a core hold. Private to this layer. */
#pragma once

#include <stdint.h>

/* The kernel's records on 64-bit CPUs. A thread's general registers follow its status. */
struct thread_status {
    int32_t signal_info[3];
    int16_t current_signal;
    uint64_t pending, blocked;
    int32_t tid, parent, group, session;
    struct {
        uint64_t seconds, microseconds;
    } user, system, of_children[2];
};

struct process_status {
    uint64_t state, flags;
    int32_t user, user_group, pid, parent, group, session;
    char program[16], arguments[80];
};
