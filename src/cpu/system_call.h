/* The system calls that a thread can wait in. Their numbers differ between CPUs. */
#pragma once

#include "base/common.h"

enum call_kind {
    CALL_OTHER,
    CALL_FUTEX,
    CALL_ON_DESCRIPTOR, /* which is its first argument */
    CALL_POLL,
    CALL_ON_SEVERAL, /* descriptors */
    CALL_SLEEP,
    CALL_FOR_CHILD,
    CALL_RESTARTED, /* a wait with a time limit that was stopped, and has its arguments still */
};

enum { NO_SYSTEM_CALL = -1, KEPT_ARGUMENTS = 4 };

struct system_call {
    bool known;
    bool lost_first; /* its result has replaced its first argument */
    int64_t number;
    uint64_t arguments[KEPT_ARGUMENTS];
};

/* The kernel has one numbering for x86-64, and one for all newer CPUs. */
enum call_numbering { NUMBERED_AS_X86_64, NUMBERED_GENERICALLY };

struct call_type {
    const char *name;
    enum call_kind kind;
};

/* The signal that the call sends to one thread, as `raise` does; or 0. */
int signal_sent_by(enum call_numbering numbering, const struct system_call *call);
/* The name is NULL for CALL_OTHER. */
struct call_type system_call_type(enum call_numbering numbering, int64_t number);
