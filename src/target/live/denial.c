#include "target/live/denial.h"

#include "base/text.h"

enum { YAMA_DESCENDANTS_ONLY = 1, YAMA_ADMIN_ONLY, YAMA_NO_ATTACH };

#define SECURITY_MODULE "a security module such as SELinux or AppArmor refuses"
#define SECURITY_MODULE_REMEDY                                                                     \
    "find the denial with `sudo dmesg` or `sudo ausearch -m avc`; for SELinux run `sudo "          \
    "setsebool "                                                                                   \
    "deny_ptrace 0`, and in Docker add --security-opt apparmor=unconfined"

static const char *how_to_gain(const struct attach_facts *facts)
{
    return facts->we_are_root ? "get CAP_SYS_PTRACE (in Docker, --cap-add=SYS_PTRACE; in "
                                "Kubernetes, securityContext.capabilities.add: [SYS_PTRACE])"
                              : "use sudo";
}

/* A cause counts only if the kernel does refuse, and CAP_SYS_PTRACE would have overcome it. */
static bool needs_capability(const struct attach_facts *facts)
{
    return !facts->capable && (facts->refused || !facts->pid);
}

static void check_seccomp(const struct attach_facts *facts, struct checks *checks)
{
    if (facts->blocked_call)
        check_failed(checks, "attach.seccomp",
                     "run jvmscope outside the sandbox, or allow ptrace and process_vm_readv (in "
                     "Docker, --security-opt seccomp=unconfined; in a systemd unit, "
                     "SystemCallFilter=@debug process_vm_readv)",
                     "a seccomp filter forbids %s here", facts->blocked_call);
    else
        check_passed(checks, "attach.seccomp", "no seccomp filter forbids attaching");
}

static void check_yama(const struct attach_facts *facts, struct checks *checks)
{
    static const char id[] = "attach.yama";
    int scope = facts->yama_scope;
    if (scope >= YAMA_NO_ATTACH)
        check_failed(checks, id,
                     "set kernel.yama.ptrace_scope lower in /etc/sysctl.d and reboot, or read a "
                     "core instead",
                     "Yama forbids all attaching until the next boot (kernel.yama.ptrace_scope is "
                     "%d)",
                     scope);
    else if (scope && needs_capability(facts))
        check_failed(checks, id,
                     arena_format(checks->arena,
                                  "%s, or run `sudo sysctl kernel.yama.ptrace_scope=0` on the host",
                                  how_to_gain(facts)),
                     "Yama lets only %s attach (kernel.yama.ptrace_scope is %d)",
                     scope == YAMA_ADMIN_ONLY ? "the privileged"
                                              : "a process's ancestors and the privileged",
                     scope);
    else
        check_passed(checks, id, "Yama does not stand in the way (kernel.yama.ptrace_scope is %s)",
                     scope ? arena_format(checks->arena, "%d", scope) : "0 or absent");
}

static void check_capabilities(const struct attach_facts *facts, struct checks *checks)
{
    static const char id[] = "attach.capabilities";
    if (needs_capability(facts) && !facts->other_user && facts->further_capabilities)
        check_failed(checks, id, how_to_gain(facts),
                     "it has capabilities that we lack (0x%" PRIx64
                     "), and we lack CAP_SYS_PTRACE, which would make up for them",
                     facts->further_capabilities);
    else if (!facts->pid && facts->we_are_root && !facts->capable)
        check_failed(checks, id, how_to_gain(facts),
                     "we are root but lack CAP_SYS_PTRACE, so other users' JVMs are out of reach");
    else
        check_passed(checks, id, "%s",
                     facts->capable ? "we have CAP_SYS_PTRACE"
                                    : "without CAP_SYS_PTRACE, our own user's JVMs can be read");
}

static void check_user(const struct attach_facts *facts, struct checks *checks)
{
    if (needs_capability(facts) && facts->other_user)
        check_failed(
            checks, "attach.user",
            arena_format(checks->arena, "run as that user, with `sudo -u '#%u' -g '#%u'`, or %s",
                         facts->user, facts->group, how_to_gain(facts)),
            "it runs as another user or group (uid %u, gid %u)", facts->user, facts->group);
    else
        check_passed(checks, "attach.user", "its user (uid %u) is no obstacle", facts->user);

    if (facts->refused && facts->outside_our_namespace)
        check_failed(checks, "attach.namespace",
                     "run jvmscope on the host, or in the JVM's own container",
                     "it is outside our user namespace, where our privileges do not count");
    else
        check_passed(checks, "attach.namespace", "its user namespace is no obstacle");
}

static void check_process(const struct attach_facts *facts, struct checks *checks)
{
    if (needs_capability(facts) && facts->undumpable)
        check_failed(checks, "attach.dumpable", how_to_gain(facts),
                     "it is not dumpable, as after prctl(PR_SET_DUMPABLE, 0) or a change of user, "
                     "or when its program is setuid or has file capabilities");
    else
        check_passed(checks, "attach.dumpable", "%s",
                     facts->undumpable ? "its dumpable flag is off, but we are privileged"
                                       : "its dumpable flag is no obstacle");

    if (facts->tracer)
        check_failed(checks, "attach.tracer",
                     "detach that debugger first, or in gdb use jvmscope's plug-in",
                     "it is already traced by process %d (%s)", facts->tracer, facts->tracer_name);
    else
        check_passed(checks, "attach.tracer", "no debugger is attached to it");
}

void check_attaching(const struct attach_facts *facts, struct checks *checks)
{
    check_seccomp(facts, checks);
    size_t first_permission = checks->list.count;
    check_yama(facts, checks);
    check_capabilities(facts, checks);
    if (!facts->pid)
        return;
    check_user(facts, checks);
    check_process(facts, checks);
    bool explained = !facts->refused;
    for (size_t i = first_permission; i < checks->list.count; i++)
        explained |= checks->list.items[i].remedy != NULL;
    if (explained)
        check_passed(checks, "attach.policy", "nothing points to a security module");
    else
        check_failed(checks, "attach.policy", SECURITY_MODULE_REMEDY, SECURITY_MODULE);
}

bool fail_as_denied(const struct attach_facts *facts, struct error *error)
{
    SCRATCH_ARENA(scratch);
    struct checks checks = {.arena = &scratch};
    check_attaching(facts, &checks);
    struct text causes = {.arena = &scratch};
    LIST_EACH (check, &checks.list)
        if (check->remedy)
            text_format(&causes, "%s%s; %s", causes.length ? ". Also, " : "", check->detail,
                        check->remedy);
    /* A tracer in an outer pid namespace does not show in TracerPid, so every check may pass. */
    return fail(error, ERROR_DENIED, "cannot attach to process %d: %s", facts->pid,
                causes.length ? text_string(&causes)
                              : "a debugger outside our container holds it, or " SECURITY_MODULE
                                "; detach that, or " SECURITY_MODULE_REMEDY);
}
