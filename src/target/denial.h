/* Why the kernel would not let us attach to a process. */
#pragma once

#include "base/error.h"

/* What the kernel's decision rests on. */
struct attach_facts {
    int pid;
    int tracer;       /* the pid of its present tracer, or 0 */
    bool same_user;   /* all of its user and group ids are ours */
    unsigned user;    /* its real user id */
    bool dumpable;    /* as far as can be told */
    bool capable;     /* we have CAP_SYS_PTRACE */
    bool we_are_root; /* by user id, whatever our capabilities */
    bool seccomp;     /* a filter applies to us */
    int yama_scope;   /* 0 without Yama */
};

/* `tid` is the thread that refused. */
struct attach_facts gather_attach_facts(int pid, int tid);
/* Fills in the cause and the remedy, and returns false. */
bool fail_as_denied(const struct attach_facts *facts, struct error *error);
