/** @file Locks and deadlocks. Every struct here is a report. */
#pragma once

#include <jvmscope/waits.h>

JVMSCOPE_BEGIN_DECLARATIONS

struct jvmscope_lock {
    /**
     * A monitor's object, the synchronizer behind a concurrent lock, a thread, a future or a pool.
     * For a class or a native lock it has only a text.
     */
    const jvmscope_value *object;
    const char *kind;                       /**< As jvmscope_wait_kind(). */
    const jvmscope_thread *owner;           /**< NULL when there is none, or it has ended. */
    const char *owner_name;                 /**< Also of an owner that has ended; or NULL. */
    bool owner_unknown;                     /**< It may be held, but nothing says by whom. */
    const struct jvmscope_threads *readers; /**< They share a read lock. */
    const struct jvmscope_threads *waiters; /**< They want to acquire it. */
    const struct jvmscope_threads *in_wait; /**< In Object.wait(): they neither hold nor want it. */
    const struct jvmscope_threads *workers; /**< Of a pool: any that gets on ends the wait. */
    jvmscope_address address;               /**< Of the object, the class or the native lock. */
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
    bool checked; /**< Every wait that was seen was followed. If not, there may be others. */
    /** Waits of other kinds than "monitor" and "concurrent". Those in a deadlock are in `items`. */
    size_t other_count;
    const struct jvmscope_lock *const *others;
    /** The kinds of wait that were not all followed, or that cannot be seen in this target. */
    size_t unfollowed_count;
    const char *const *unfollowed;
};

/**
 * The monitors that threads hold or wait on, and all else that they wait for and that has a holder.
 * This reads the details of each waiter.
 */
const struct jvmscope_locks *jvmscope_read_locks(jvmscope_session *session, jvmscope_error *error);

JVMSCOPE_END_DECLARATIONS
