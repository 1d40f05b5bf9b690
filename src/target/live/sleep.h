/*
 * Inspects a thread through /proc, without stopping it. A ptrace stop interrupts the system call
 * that a thread sleeps in. The kernel restarts some calls transparently, but others return a short
 * count or fail with EINTR.
 */
#pragma once

#include "target/target.h"

enum sleep_kind {
    SLEEP_NONE,    /* it runs, or waits for a CPU: perhaps in the middle of a call */
    SLEEP_SOUND,   /* a stop does it no harm */
    SLEEP_FRAGILE, /* a stop may cut its call short */
    SLEEP_UNKNOWN, /* it is gone, or the kernel does not say */
};

/* For SLEEP_FRAGILE, sets the call, the few registers in /proc, and a mark for has_run_since. */
enum sleep_kind look_at_sleep(const struct cpu *cpu, struct os_thread *thread, uint64_t *mark);
/* Of a thread that another debugger has stopped. Its sp shows that it is of this machine. */
struct system_call call_of_stopped(int tid, addr_t sp);
/* It is on a CPU, or waits for one. */
bool is_running(int tid);
bool can_see_sleep(int tid);
/* A number that changes whenever the thread runs. */
uint64_t read_run_mark(int tid);
bool has_run_since(int tid, uint64_t mark);
/* A fifth or more of its CPU time so far went to system calls and faults. */
bool is_often_in_kernel(int tid);
/* Whether its writes so far have been, on average, long enough for a stop to fall into one. */
bool writes_in_bulk(int tid);
/* The CPU time that it has had, as of the last clock tick. False if the kernel keeps no count. */
bool cpu_microseconds(int tid, uint64_t *microseconds);
