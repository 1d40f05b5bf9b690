/* What one thread waits for, and who can end that wait. */
#pragma once

#include "analysis/stack/threads.h"

enum wait_kind {
    WAIT_NONE,
    /* These have a holder, and make up the graph of locks.h. */
    WAIT_MONITOR,
    WAIT_CONCURRENT,
    WAIT_JOIN,
    WAIT_FUTURE,
    WAIT_CLASS_INIT,
    WAIT_NATIVE_MUTEX,
    WAIT_CARRIER,
    /* These have none. */
    WAIT_NOTIFY,
    WAIT_SAFEPOINT,
    WAIT_GC,
    WAIT_IO,
    WAIT_PARK,
    WAIT_SLEEP,
    WAIT_KINDS,
};

struct wait {
    enum wait_kind kind;
    bool timed;
    bool holder_unknown; /* somebody may hold it, but nothing says who */
    bool holder_ended;
    bool varies; /* it stands for several threads' waits, which are not for the same thing */
    /* A Java object, or for a native wait an address; 0 if there is none. */
    addr_t object;
    const struct java_class *class; /* of a Java object */
    const char *subject; /* the class to initialize, the native lock or the call; or NULL */
    addr_t holder;       /* its java.lang.Thread, or 0 */
    const struct os_thread *native_holder; /* instead, for a thread that is not Java's */
    const char *holder_name;
    int descriptor;   /* for I/O, or -1 */
    const char *file; /* what that is open on, or NULL */
};

/* A carrier waits for nothing: its virtual thread does. An unmounted one need not have frames. */
struct wait read_wait(struct vm *vm, const struct thread *thread);
void set_holder(struct vm *vm, struct wait *wait, addr_t thread);

/* The rest read nothing of the target's memory. */
const char *wait_kind_name(enum wait_kind kind);
/* What follows "waits for". */
const char *wait_description(struct vm *vm, const struct wait *wait);
/* The same, and who holds it. */
const char *wait_text(struct vm *vm, const struct wait *wait);
