/*
 * Looks at a thread without touching it. A stop by ptrace ends the system call that a thread sleeps
 * in. The kernel starts some calls again unseen, but others return short or fail with EINTR.
 */
#pragma once

#include "cpu/cpu.h"

enum sleep_kind {
    SLEEP_NONE,    /* it runs, or waits for a CPU: perhaps in the middle of a call */
    SLEEP_SOUND,   /* a stop does it no harm */
    SLEEP_FRAGILE, /* a stop may cut its call short */
    SLEEP_UNKNOWN, /* it is gone, or the kernel does not say */
};

/* For a fragile sleep it sets the few registers that the kernel tells, and a mark for has_run. */
enum sleep_kind look_at_sleep(const struct cpu *cpu, int tid, struct registers *registers,
                              uint64_t *mark);
bool can_see_sleep(int tid);
bool has_run_since(int tid, uint64_t mark);
/* A fifth or more of its CPU time so far went to system calls and faults. */
bool is_often_in_kernel(int tid);
/* The CPU time that it has had, as of the last clock tick. False if the kernel keeps no count. */
bool cpu_microseconds(int tid, uint64_t *microseconds);
