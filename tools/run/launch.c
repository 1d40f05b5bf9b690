#include "run/launch.h"

#include "command/output.h"
#include "run/preload.h"
#include "run/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* An errno from the child, or 0 with a descriptor. */
struct parcel {
    int failure;
    struct iovec part;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message;
};

static void wrap(struct parcel *parcel)
{
    *parcel = (struct parcel){.part = {&parcel->failure, sizeof parcel->failure},
                              .message = {.msg_iov = &parcel->part,
                                          .msg_iovlen = 1,
                                          .msg_control = parcel->control,
                                          .msg_controllen = sizeof parcel->control}};
}

/* In send_result and receive_result, a result is a descriptor or -errno. */
static void send_result(int socket, int result)
{
    struct parcel parcel;
    wrap(&parcel);
    struct cmsghdr *header = CMSG_FIRSTHDR(&parcel.message);
    *header = (struct cmsghdr){CMSG_LEN(sizeof result), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &result, sizeof result);
    if (result < 0) {
        parcel.failure = -result;
        parcel.message.msg_controllen = 0;
    }
    sendmsg(socket, &parcel.message, MSG_NOSIGNAL);
}

/* -EPIPE when the child has closed its end. */
static int receive_result(int socket)
{
    struct parcel parcel;
    wrap(&parcel);
    if (recvmsg(socket, &parcel.message, MSG_CMSG_CLOEXEC) <= 0)
        return -EPIPE;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&parcel.message);
    int result = parcel.failure ? -parcel.failure : -EMFILE;
    if (header)
        memcpy(&result, CMSG_DATA(header), sizeof result);
    return result;
}

int take_all_signals(struct inherited_signals *before)
{
    /* No descriptor of ours may take the number of a standard one that was closed. */
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before->blocked);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before->on_child);
    return signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
}

static int execute(const struct launch_plan *plan)
{
    set_sanitizer_options();
    if (plan->preload)
        preload_into_jvms(plan->preload);
    sigaction(SIGCHLD, &plan->signals.on_child, NULL);
    sigprocmask(SIG_SETMASK, &plan->signals.blocked, NULL);
    execvp(plan->command[0], plan->command);
    return errno;
}

static enum launch_result cannot_run(const struct launch_plan *plan, int failure,
                                     jvmscope_error *error)
{
    error->code = JVMSCOPE_ERROR_SYSTEM;
    snprintf(error->message, sizeof error->message, "cannot run %.200s: %s; %s", plan->command[0],
             strerror(failure),
             failure == ENOENT ? "check its spelling and the PATH"
                               : "check its permissions, and the limits that `ulimit -a` shows");
    return failure == ENOENT ? LAUNCH_NOT_FOUND : LAUNCH_FAILED;
}

enum launch_result become_command(const struct launch_plan *plan, jvmscope_error *error)
{
    return cannot_run(plan, execute(plan), error);
}

/* The child waits for the keeper before it execs, since a filter with no listener fails writes. */
static _Noreturn void be_child(const struct launch_plan *plan, int socket)
{
    int listener = install_filter(sanitizers_log_elsewhere());
    send_result(socket, listener);
    char go;
    if (listener >= 0 && read(socket, &go, 1) == 1)
        send_result(socket, -execute(plan));
    _exit(EXIT_FAILURE);
}

static void keep(int socket, void *listener)
{
    char nothing;
    setsid();
    if (chdir("/") == 0 && read(socket, &nothing, 1) <= 0)
        listener_pass_all(listener);
}

static enum launch_result meet_child(const struct launch_plan *plan, struct launch *launch,
                                     int socket, jvmscope_error *error)
{
    int listener = receive_result(socket);
    if (listener < 0) {
        error->code = JVMSCOPE_ERROR_UNSUPPORTED;
        snprintf(error->message, sizeof error->message, "cannot watch for reports (%s): %s",
                 strerror(-listener), filter_refusal(-listener));
        return LAUNCH_NO_FILTER;
    }
    launch->listener = listener_open(listener);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    launch->keeper = companion_start("stderr-keeper", listener, keep, &launch->listener);
    int failure = launch->keeper.pid < 0 || send(socket, "", 1, MSG_NOSIGNAL) != 1
                      ? errno
                      : -receive_result(socket);
    if (failure == EPIPE)
        return LAUNCHED;
    companion_end(&launch->keeper);
    listener_close(&launch->listener);
    return cannot_run(plan, failure, error);
}

enum launch_result launch_command(const struct launch_plan *plan, struct launch *launch,
                                  jvmscope_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_run(plan, errno, error);
    launch->pid = fork();
    if (launch->pid == 0) {
        close(ends[0]);
        be_child(plan, ends[1]);
    }
    int failure = errno;
    close(ends[1]);
    enum launch_result result = launch->pid < 0 ? cannot_run(plan, failure, error)
                                                : meet_child(plan, launch, ends[0], error);
    close(ends[0]);
    if (result != LAUNCHED && launch->pid > 0)
        waitpid(launch->pid, NULL, 0);
    return result;
}

void launch_end(struct launch *launch)
{
    if (listener_is_unused(&launch->listener))
        companion_end(&launch->keeper);
    else
        close(launch->keeper.socket);
    listener_close(&launch->listener);
}
