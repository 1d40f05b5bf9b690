/* What a detector is, and what all of them use. Private to this directory. */
#pragma once

#include "findings/inquiry.h"

/* Adds its findings. Gives why it could not look everywhere, or NULL. */
typedef const char *detector(struct inquiry *inquiry);

detector detect_crash, detect_deadlocks, detect_pool_starvation, detect_carrier_starvation,
    detect_abandoned_locks, detect_critical_region, detect_safepoint_stall, detect_gc_thrash,
    detect_contention, detect_exhausted_resources, detect_thread_leaks;

detector detect_native_memory, detect_busy_threads;

/* Lists the area, and keeps the first reason that is not NULL. */
void leave_unchecked(struct inquiry *inquiry, const char *name, const char *reason);
void put_problems_first(struct inquiry *inquiry);

/* Every worker of the pool waits for one of the pool's own tasks. */
bool is_starved_pool(const struct inquiry *inquiry, const struct lock *lock);

/* The pointer is good until the next one is added. */
struct finding *add_finding(struct inquiry *inquiry, const char *id, enum severity severity,
                            bool certain, const char *format, ...) PRINTF_LIKE(5);
void add_evidence(struct inquiry *inquiry, struct finding *finding, const char *format, ...)
    PRINTF_LIKE(3);
/* A line on what the thread waits for, and where. */
void add_wait_evidence(struct inquiry *inquiry, struct finding *finding,
                       const struct thread *thread);
/* The same for the first few, and a count of the rest. */
void add_waits_evidence(struct inquiry *inquiry, struct finding *finding,
                        const thread_pointer_list *threads);
void add_threads(struct inquiry *inquiry, struct finding *finding,
                 const thread_pointer_list *threads);
void add_next(struct inquiry *inquiry, struct finding *finding, const char *command,
              const char *options);
void add_next_stack(struct inquiry *inquiry, struct finding *finding, const struct thread *thread);

/* "pkg.Class.method (File.java:12)" */
const char *frame_place(struct vm *vm, const struct frame *frame);
/* The innermost function outside the C library and the loader, above any Java frame; or NULL. */
const char *native_place(struct vm *vm, const struct thread *thread);
const char *thread_place(struct vm *vm, const struct thread *thread);
/* The first frame outside the JDK and the library that a Java frame is of, by package; or NULL. */
const struct frame *caller_of_library(const struct thread *thread, const struct frame *inner);
/* Whether an earlier problem names the thread. */
bool is_explained(const struct inquiry *inquiry, const struct thread *thread);
/* The threads whose wait is of that kind. */
thread_pointer_list threads_waiting(const struct inquiry *inquiry, enum wait_kind kind);

/* One moment cannot tell a stall from a passing state. Asking these asks for a second look. */
enum lasting { SEEN_ONCE, LASTED, PASSED };

/* Whether the first look saw the same `mark` for the same `what` and `key`. */
enum lasting has_lasted(struct inquiry *inquiry, const char *what, uint64_t key, uint64_t mark);
/* Whether nine in ten of the threads have not run between the looks. */
enum lasting have_stood_still(struct inquiry *inquiry, const thread_pointer_list *threads);
