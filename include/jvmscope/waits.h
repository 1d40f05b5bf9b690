/** @file What threads wait for, and threads that do the same. Every struct here is a report. */
#pragma once

#include <jvmscope/stack.h>

JVMSCOPE_BEGIN_DECLARATIONS

typedef struct jvmscope_wait jvmscope_wait;

/**
 * "monitor" (also in Object.wait()), "concurrent", "join", "future", "class-init", "native-mutex",
 * "carrier", "safepoint", "gc", "io", "park" or "sleep".
 */
const char *jvmscope_wait_kind(const jvmscope_wait *wait);
/** What follows "waits for". For a socket this may read /proc, so ask after jvmscope_resume(). */
const char *jvmscope_wait_description(const jvmscope_wait *wait);
/** The same, and who holds it. */
const char *jvmscope_wait_text(const jvmscope_wait *wait);
/** The name of the thread that can end the wait, or NULL. */
const char *jvmscope_wait_holder(const jvmscope_wait *wait);
/** That thread's java.lang.Thread, or 0. */
jvmscope_address jvmscope_wait_holder_object(const jvmscope_wait *wait);
/** The Java object that is waited on, or 0. */
jvmscope_address jvmscope_wait_object(const jvmscope_wait *wait);
/** Its class, or NULL. */
const char *jvmscope_wait_class(const jvmscope_wait *wait);
bool jvmscope_wait_is_timed(const jvmscope_wait *wait);

struct jvmscope_thread_details {
    const jvmscope_wait *wait; /**< NULL when it runs, or is one of the VM's idle services. */
    int64_t id;                /**< Thread.getId(), or 0. */
    int priority;              /**< Or 0. */
    bool has_daemon, daemon;
    /** What it has thrown and no Java code has yet seen, as Throwable.toString() has it; or NULL.
     */
    const char *pending_exception;
    jvmscope_address pending_exception_object;
};

const struct jvmscope_thread_details *jvmscope_read_thread_details(const jvmscope_thread *thread,
                                                                   jvmscope_error *error);
/** What jvmscope_read_thread_details() gave; NULL if it has not been called. */
const struct jvmscope_thread_details *jvmscope_thread_details(const jvmscope_thread *thread);
/** Negative when not known. A live thread's is that of now, so this needs no pause. */
double jvmscope_thread_cpu_seconds(const jvmscope_thread *thread);

struct jvmscope_unmounted {
    size_t count; /**< Of the virtual threads that have no carrier. */
    bool whole;   /**< If not, there may be more. */
};

/** Counts them without walking any. */
const struct jvmscope_unmounted *jvmscope_read_unmounted(jvmscope_session *session,
                                                         jvmscope_error *error);

struct jvmscope_group {
    size_t count;
    const char *const *names;
    const jvmscope_thread *first;
    const jvmscope_wait *wait; /**< What their waits have in common; or NULL. */
    size_t waiters;            /**< How many threads wait for one of these. */
};

struct jvmscope_groups {
    size_t count;
    const struct jvmscope_group *const *items; /**< The largest first. */
};

/**
 * Threads with the same state, kind of wait, and methods and lines. Of `options`, which may be
 * NULL, `batch_frames` bounds the memory that many virtual threads take.
 */
const struct jvmscope_groups *jvmscope_read_groups(jvmscope_session *session,
                                                   const struct jvmscope_thread_options *options,
                                                   jvmscope_error *error);
/** The frame that best says where a thread is: the innermost outside the JDK, if any; or NULL. */
const jvmscope_frame *jvmscope_thread_telling_frame(const jvmscope_thread *thread);

JVMSCOPE_END_DECLARATIONS
