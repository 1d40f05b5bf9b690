/* Why the kernel would not let us attach to a process. */
#pragma once

#include "base/checks.h"
#include "base/error.h"

/* What the kernel's decision rests on. */
struct attach_facts {
    /* Of us and the machine. */
    bool capable;             /* we have CAP_SYS_PTRACE */
    bool we_are_root;         /* by user id, whatever our capabilities */
    const char *blocked_call; /* one that we need and that a seccomp filter forbids, or NULL */
    int yama_scope;           /* 0 without Yama */

    int pid;      /* 0 when the question is about any process; nothing below is set then */
    bool refused; /* the kernel's check of permissions fails */
    int tracer;   /* the pid of its present tracer, or 0 */
    char tracer_name[16];
    bool other_user; /* some of its user and group ids are not ours */
    unsigned user, group;
    bool undumpable;
    uint64_t further_capabilities; /* those that it has and we lack */
    bool outside_our_namespace;    /* of users */
};

/* As in attach_facts. It is safe even where the filter kills whoever makes the call. */
const char *call_blocked_by_seccomp(void);
/* `tid` is one of the process's living threads. Both are 0 for the machine. It stops nothing. */
struct attach_facts gather_attach_facts(int pid, int tid);

/* Adds one check for each possible cause. */
void check_attaching(const struct attach_facts *facts, struct checks *checks);
/* Fills in the cause and the remedy of each of those that fails, and returns false. */
bool fail_as_denied(const struct attach_facts *facts, struct error *error);
