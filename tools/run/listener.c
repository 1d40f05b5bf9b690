#include "run/listener.h"

#include "base/host.h"
#include "command/output.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Since Linux 6.6. With it, a thread and its listener hand one CPU back and forth. */
#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

enum { MAX_HELD_CALLS = 256 };

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define HOLD BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)
#define ALLOW_UNLESS(value) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 1, 0), ALLOW
#define HOLD_IF(value) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), HOLD

static int load_program(const struct sock_fprog *program)
{
    /* Some kernels would otherwise slow the command down with a mitigation meant for sandboxes. */
    long descriptor =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW, program);
    return descriptor < 0 ? -errno : (int)descriptor;
}

/*
 * Kernels before 5.9 may be unable to pass a call on, or to report that the filter is unused. The
 * ADDFD request came in 5.9, so it serves as a test of the version.
 */
static int check_kernel(int descriptor)
{
    struct seccomp_notif_addfd for_no_call = {.srcfd = descriptor};
    bool known = ioctl(descriptor, SECCOMP_IOCTL_NOTIF_ADDFD, &for_no_call) != 0 && errno == ENOENT;
    return known ? descriptor : -EINVAL;
}

/* A held exit_group that a signal interrupts would return, so no exit is ever held. */
int install_filter(bool every_descriptor)
{
    enum { SIGNAL_INSTRUCTIONS = 12 };
    struct sock_filter code[] = {
        LOAD(arch),
        ALLOW_UNLESS(host_elf_machine() | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE),
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_tgkill, 0, SIGNAL_INSTRUCTIONS),

        LOAD(args[2]),
        HOLD_IF(SIGABRT),
        HOLD_IF(SIGSEGV),
        HOLD_IF(SIGBUS),
        HOLD_IF(SIGILL),
        HOLD_IF(SIGFPE),
        ALLOW,

        ALLOW_UNLESS(SYS_write),
        BPF_JUMP(BPF_JMP | BPF_JA, every_descriptor ? 0 : 1, 0, 0),
        HOLD,
        LOAD(args[0]),
        HOLD_IF(STDERR_FILENO),
        ALLOW_UNLESS(STDOUT_FILENO),
        LOAD(args[2]),
        HOLD_IF(sizeof HOTSPOT_CRASH_BANNER - 1),
        ALLOW,
    };
    struct sock_fprog program = {COUNT_OF(code), code};
    int descriptor = load_program(&program);
    if (descriptor == -EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        descriptor = load_program(&program);
    return descriptor < 0 ? descriptor : check_kernel(descriptor);
}

const char *filter_refusal(int failure)
{
    if (failure == EBUSY)
        return "another program already listens to this process's system calls, and Linux allows "
               "one; start jvmscope outside that sandbox or outer `jvmscope run`";
    if (failure == EINVAL || failure == ENOSYS)
        return "this kernel or sandbox lacks seccomp user notification; use Linux 5.9 or later";
    if (failure == EPERM || failure == EACCES)
        return "a security policy forbids seccomp filters; let the container or service make the "
               "`seccomp` system call";
    return "the kernel refused a seccomp filter; check the limits on memory and open files";
}

struct listener listener_open(int descriptor)
{
    ioctl(descriptor, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
    void *calls = mmap(NULL, MAX_HELD_CALLS * sizeof(held_call), PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return (struct listener){descriptor, checked(calls == MAP_FAILED ? NULL : calls)};
}

void listener_close(struct listener *listener)
{
    munmap(listener->calls, MAX_HELD_CALLS * sizeof(held_call));
    close(listener->descriptor);
}

static held_call *free_slot(const struct listener *listener)
{
    for (held_call *call = listener->calls; call < listener->calls + MAX_HELD_CALLS; call++)
        if (!call->pid)
            return call;
    return NULL;
}

bool listener_has_room(const struct listener *listener)
{
    return free_slot(listener);
}

bool listener_is_unused(const struct listener *listener)
{
    struct pollfd state = {.fd = listener->descriptor};
    return poll(&state, 1, 0) == 1 && state.revents & POLLHUP;
}

/* The kernel writes straight into the shared slot, so the keeper sees the call if we die. */
held_call *listener_receive(struct listener *listener)
{
    held_call *call = free_slot(listener);
    *call = (held_call){0};
    return ioctl(listener->descriptor, SECCOMP_IOCTL_NOTIF_RECV, call) == 0 ? call : NULL;
}

void listener_forget(held_call *call)
{
    call->pid = 0;
}

static bool answer(struct listener *listener, held_call *call, int64_t result, uint32_t flags)
{
    struct seccomp_notif_resp response = {.id = call->id, .val = result, .flags = flags};
    bool answered = ioctl(listener->descriptor, SECCOMP_IOCTL_NOTIF_SEND, &response) == 0;
    listener_forget(call);
    return answered;
}

void listener_pass(struct listener *listener, held_call *call)
{
    answer(listener, call, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE);
}

bool listener_finish(struct listener *listener, held_call *call, int64_t result)
{
    return answer(listener, call, result, 0);
}

void listener_pass_all(struct listener *listener)
{
    for (held_call *call = listener->calls; call < listener->calls + MAX_HELD_CALLS; call++)
        if (call->pid)
            listener_pass(listener, call);
    struct pollfd state = {.fd = listener->descriptor, .events = POLLIN};
    while (!(state.revents & (POLLHUP | POLLNVAL))) {
        held_call *call =
            poll(&state, 1, -1) == 1 && state.revents & POLLIN ? listener_receive(listener) : NULL;
        if (call)
            listener_pass(listener, call);
    }
}
