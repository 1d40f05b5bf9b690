/* Why the kernel would not let us attach to a process. */
#pragma once

#include "base/checks.h"
#include "base/error.h"

/* What the kernel's decision rests on. */
struct attach_facts {
    /* Facts about our own process and the machine. */
    bool capable;             /* we have CAP_SYS_PTRACE */
    bool we_are_root;         /* by user id, whatever our capabilities */
    const char *blocked_call; /* a system call that we need and seccomp forbids, or NULL */
    int yama_scope;           /* 0 without Yama */

    int pid;      /* 0 when the question is about any process; nothing below is set then */
    bool refused; /* the kernel's check of permissions fails */
    int tracer;   /* the pid of its present tracer, or 0 */
    char tracer_name[16];
    bool other_user; /* some of its user and group ids are not ours */
    unsigned user, group;
    bool undumpable;
    uint64_t further_capabilities; /* capabilities that it has and we lack */
    bool outside_our_namespace;    /* it is outside our user namespace */
};

/* Gives attach_facts.blocked_call. It probes in a child, since a filter may kill the caller. */
const char *call_blocked_by_seccomp(void);
/* `tid` is a living thread of `pid`. Pass 0 for both to check only the machine. Stops no thread. */
struct attach_facts gather_attach_facts(int pid, int tid);

/* Adds one check for each possible cause. */
void check_attaching(const struct attach_facts *facts, struct checks *checks);
/* Sets `error` to the cause and the remedy of each check that fails, and returns false. */
bool fail_as_denied(const struct attach_facts *facts, struct error *error);
