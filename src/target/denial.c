#include "target/denial.h"

#include "target/procfs.h"

#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { YAMA_DESCENDANTS_ONLY = 1, YAMA_ADMIN_ONLY, YAMA_NO_ATTACH };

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

static int yama_scope(void)
{
    FILE *file = fopen("/proc/sys/kernel/yama/ptrace_scope", "re");
    if (!file)
        return 0;
    int digit = fgetc(file);
    fclose(file);
    return digit == EOF ? 0 : digit - '0';
}

struct attach_facts gather_attach_facts(int pid, int tid)
{
    SCRATCH_ARENA(scratch);
    const char *theirs = proc_read(&scratch, tid, "status", NULL);
    const char *ours = proc_read(&scratch, getpid(), "status", NULL);
    unsigned user = status_number(theirs, "Uid");
    /* The kernel gives the files of a process that is not dumpable to root. */
    struct stat memory;
    bool given_to_root =
        stat(arena_format(&scratch, "/proc/%d/mem", tid), &memory) == 0 && memory.st_uid != user;
    return (struct attach_facts){
        .pid = pid,
        .tracer = (int)status_number(theirs, "TracerPid"),
        .same_user = all_ids_are(status_field(theirs, "Uid"), getuid()) &&
                     all_ids_are(status_field(theirs, "Gid"), getgid()),
        .user = user,
        .dumpable = !given_to_root,
        .capable = strtoull(status_field(ours, "CapEff"), NULL, 16) >> CAP_SYS_PTRACE & 1,
        .we_are_root = geteuid() == 0,
        .seccomp = status_number(ours, "Seccomp") != 0,
        .yama_scope = yama_scope(),
    };
}

static const char *explain(struct arena *arena, const struct attach_facts *facts)
{
    const char *gain =
        facts->we_are_root ? "get CAP_SYS_PTRACE (in Docker, --cap-add=SYS_PTRACE)" : "use sudo";
    if (facts->tracer)
        return arena_format(arena, "it is already traced by process %d; detach that debugger first",
                            facts->tracer);
    if (facts->yama_scope == YAMA_NO_ATTACH)
        return "Yama forbids all attaching until the next boot (kernel.yama.ptrace_scope is 3); "
               "read a core instead";
    if (!facts->capable && !facts->same_user)
        return arena_format(arena,
                            "it runs as another user or group (uid %u); run as that user, or %s",
                            facts->user, gain);
    if (!facts->capable && !facts->dumpable)
        return arena_format(arena,
                            "it is not dumpable, as after a change of user or when its program "
                            "has file capabilities; %s",
                            gain);
    if (!facts->capable && facts->yama_scope >= YAMA_DESCENDANTS_ONLY)
        return arena_format(arena,
                            "Yama restricts attaching (kernel.yama.ptrace_scope is %d); %s, or "
                            "run `sudo sysctl kernel.yama.ptrace_scope=0`",
                            facts->yama_scope, gain);
    if (!facts->capable)
        return arena_format(arena, "we lack the CAP_SYS_PTRACE capability%s; %s",
                            facts->seccomp ? ", and a seccomp filter may forbid ptrace" : "", gain);
    if (facts->seccomp)
        return "a seccomp filter forbids ptrace here; run outside the sandbox (in Docker, "
               "--security-opt seccomp=unconfined)";
    return "a security module such as SELinux or AppArmor refused, or the process is outside our "
           "user namespace; look in the audit log, or run on the host";
}

bool fail_as_denied(const struct attach_facts *facts, struct error *error)
{
    SCRATCH_ARENA(scratch);
    return fail(error, ERROR_DENIED, "cannot attach to process %d: %s", facts->pid,
                explain(&scratch, facts));
}
