/** @file Locks and deadlocks. Every struct here is a report. */
#pragma once

#include <jvmscope/stack.h>

JVMSCOPE_BEGIN_DECLARATIONS

struct jvmscope_lock {
    /** A monitor's object, or the synchronizer behind a lock of java.util.concurrent. */
    const jvmscope_value *object;
    const char *kind;                       /**< "monitor" or "concurrent". */
    const jvmscope_thread *owner;           /**< NULL when there is none, or it has ended. */
    const char *owner_name;                 /**< Also of an owner that has ended; or NULL. */
    bool owner_unknown;                     /**< It may be held, but nothing says by whom. */
    const struct jvmscope_threads *readers; /**< They share a read lock. */
    const struct jvmscope_threads *waiters; /**< They want to acquire it. */
    const struct jvmscope_threads *in_wait; /**< In Object.wait(): they neither hold nor want it. */
};

/** Thread i waits for lock i, which thread i + 1 holds. The first holds the last lock. */
struct jvmscope_deadlock {
    size_t count;
    const jvmscope_thread *const *threads;
    const struct jvmscope_lock *const *locks;
};

struct jvmscope_locks {
    size_t count;
    const struct jvmscope_lock *const *items;
    size_t deadlock_count;
    const struct jvmscope_deadlock *const *deadlocks;
    bool checked; /**< Every wait was followed. If not, there may be other deadlocks. */
};

/** The monitors that threads hold or wait on, and the concurrent locks that they wait for. */
const struct jvmscope_locks *jvmscope_read_locks(jvmscope_session *session, jvmscope_error *error);

JVMSCOPE_END_DECLARATIONS
