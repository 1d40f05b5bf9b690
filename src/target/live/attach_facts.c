/* Gathers what decides whether we may attach, without attaching. */
#include "base/procfs.h"
#include "base/text.h"
#include "target/live/denial.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* Reading address 0 gives EFAULT only if we may read the process; otherwise it is refused first. */
static bool may_read_memory(int tid)
{
    uint8_t byte;
    struct iovec ours = {&byte, 1}, theirs = {NULL, 1};
    return process_vm_readv(tid, &ours, 1, &theirs, 1, 0) >= 0 || errno == EFAULT;
}

static bool can_call_process_vm_readv(void)
{
    return may_read_memory(getpid());
}

static bool can_call_ptrace(void)
{
    return ptrace(PTRACE_SEIZE, 0, NULL, NULL) != 0 && errno == ESRCH;
}

static bool fails_in_a_child(bool (*attempt)(void))
{
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0); /* so that being killed leaves no core */
        signal(SIGSYS, SIG_DFL);
        _exit(!attempt());
    }
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status != 0;
}

const char *call_blocked_by_seccomp(void)
{
    if (prctl(PR_GET_SECCOMP) <= 0)
        return NULL;
    if (fails_in_a_child(can_call_ptrace))
        return "ptrace";
    return fails_in_a_child(can_call_process_vm_readv) ? "process_vm_readv" : NULL;
}

/* The real, effective and saved ids. */
static bool all_ids_are(const char *ids, unsigned long ours)
{
    for (int i = 0; i < 3; i++) {
        char *end;
        if (strtoul(ids, &end, 10) != ours)
            return false;
        ids = end;
    }
    return true;
}

static uint64_t capabilities(const char *status, const char *set)
{
    return strtoull(status_field(status, set), NULL, 16);
}

static bool is_refused(struct arena *arena, int tid, bool calls_blocked)
{
    if (!calls_blocked)
        return !may_read_memory(tid) && errno != ESRCH;
    int descriptor = open(arena_format(arena, "/proc/%d/mem", tid), O_RDONLY | O_CLOEXEC);
    return descriptor < 0 || close(descriptor) != 0;
}

/* A debugger may hold just one of the threads. */
static void find_tracer(struct arena *arena, struct attach_facts *facts)
{
    tid_list tids = proc_threads(arena, facts->pid);
    for (size_t i = 0; i < tids.count && !facts->tracer; i++) {
        SCRATCH_ARENA(scratch);
        const char *status = proc_read(&scratch, tids.items[i], "status", NULL);
        int tracer = (int)number_in_status(status, "TracerPid");
        if (tracer && tracer != gettid())
            facts->tracer =
                (int)number_in_status(proc_read(&scratch, tracer, "status", NULL), "Tgid");
    }
    const char *name = facts->tracer ? proc_read(arena, facts->tracer, "comm", NULL) ?: "" : "";
    snprintf(facts->tracer_name, sizeof facts->tracer_name, "%.*s", (int)strcspn(name, "\n"), name);
}

/* The initial user namespace contains all others, and is recognized by mapping every id. */
static bool is_outside_our_namespace(struct arena *arena, int tid)
{
    const char *ours = system_read(arena, "/proc/self/uid_map");
    const char *theirs = proc_read(arena, tid, "uid_map", NULL);
    return ours && theirs && !strstr(ours, " 4294967295\n") && !equals(ours, theirs);
}

static bool is_confined(struct arena *arena)
{
    const char *label = system_read(arena, "/proc/self/attr/current");
    return label && *label && !strstr(label, "unconfined") && !starts_with(label, "kernel");
}

static bool is_undumpable(struct arena *arena, const struct attach_facts *facts, const char *status,
                          int tid)
{
    /* The /proc files of an undumpable process belong to root instead of its effective user. */
    char *rest;
    strtoul(status_field(status, "Uid"), &rest, 10);
    struct stat file;
    if (stat(arena_format(arena, "/proc/%d/mem", tid), &file) == 0 &&
        file.st_uid != strtoul(rest, NULL, 10))
        return true;
    /*
     * That test cannot tell for root's own processes. Following the cwd link takes the same checks
     * as attaching, except Yama's, so a refusal with no other cause means that it is undumpable.
     */
    return !facts->other_user && !facts->further_capabilities && !facts->outside_our_namespace &&
           !is_confined(arena) && stat(arena_format(arena, "/proc/%d/cwd", tid), &file) != 0 &&
           errno == EACCES;
}

struct attach_facts gather_attach_facts(int pid, int tid)
{
    SCRATCH_ARENA(scratch);
    const char *ours = system_read(&scratch, "/proc/self/status");
    const char *scope = system_read(&scratch, "/proc/sys/kernel/yama/ptrace_scope");
    struct attach_facts facts = {
        .capable = capabilities(ours, "CapEff") >> CAP_SYS_PTRACE & 1,
        .we_are_root = geteuid() == 0,
        .blocked_call = call_blocked_by_seccomp(),
        .yama_scope = scope ? (int)strtol(scope, NULL, 10) : 0,
        .pid = pid,
    };
    if (!pid)
        return facts;
    const char *theirs = proc_read(&scratch, tid, "status", NULL);
    facts.refused = is_refused(&scratch, tid, facts.blocked_call);
    find_tracer(&scratch, &facts);
    facts.other_user = !all_ids_are(status_field(theirs, "Uid"), getuid()) ||
                       !all_ids_are(status_field(theirs, "Gid"), getgid());
    facts.user = number_in_status(theirs, "Uid");
    facts.group = number_in_status(theirs, "Gid");
    facts.further_capabilities = capabilities(theirs, "CapPrm") & ~capabilities(ours, "CapPrm");
    facts.outside_our_namespace = is_outside_our_namespace(&scratch, tid);
    facts.undumpable = is_undumpable(&scratch, &facts, theirs, tid);
    return facts;
}
