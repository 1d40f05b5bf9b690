#include "run/relay.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t set_of(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

static bool take_pending(int signal)
{
    sigset_t set = set_of(signal);
    return sigtimedwait(&set, NULL, &(struct timespec){0}) == signal;
}

static void witness(int socket, __attribute__((unused)) void *context)
{
    for (unsigned char signal; read(socket, &signal, 1) == 1;) {
        bool seen = take_pending(signal);
        send(socket, &seen, 1, MSG_NOSIGNAL);
    }
}

struct relay relay_begin(pid_t child, int signals)
{
    return (struct relay){.child = child,
                          .signals = signals,
                          .witness = companion_start("signal-witness", -1, witness, NULL)};
}

static bool is_job_control(int signal)
{
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

static bool undoes(int signal, int other)
{
    return signal == SIGCONT ? is_job_control(other) : is_job_control(signal) && other == SIGCONT;
}

/*
 * Whether the signal was sent to our whole process group. The kernel signals a group's newest
 * member first, so the witness has the signal by the time we do.
 */
static bool went_to_group(const struct relay *relay, unsigned char signal)
{
    /* After a SIGSTOP to the group, only we may have been continued: wake the witness to ask it. */
    siginfo_t stopped = {0};
    if (waitid(P_PID, relay->witness.pid, &stopped, WSTOPPED | WNOHANG | WNOWAIT) != 0)
        return false;
    if (stopped.si_pid) {
        kill(relay->witness.pid, SIGCONT);
        if (signal == SIGCONT)
            return false;
    }
    bool seen = false;
    return send(relay->witness.socket, &signal, 1, MSG_NOSIGNAL) == 1 &&
           read(relay->witness.socket, &seen, 1) == 1 && seen;
}

/*
 * Forwards a signal to the child. A stop and a SIGCONT cancel each other in the witness too, so
 * this may be an old signal to the group that now undoes a newer one. Clearing the opposite signal
 * from the witness makes pass_on forward that newer one as well.
 */
static void send_copy(const struct relay *relay, int signal)
{
    kill(relay->child, signal);
    for (int other = 1; other < NSIG; other++)
        if (undoes(signal, other))
            went_to_group(relay, other);
}

static void pass_on(struct relay *relay, int signal)
{
    if (!went_to_group(relay, signal) || getpgid(relay->child) != getpgrp())
        send_copy(relay, signal);
    if (is_job_control(signal) || signal == SIGCONT)
        relay->stop_request = signal == SIGCONT ? 0 : signal;
}

static void note_status(struct relay *relay, int status)
{
    relay->child_stopped = WIFSTOPPED(status);
    relay->child_ended = WIFEXITED(status) || WIFSIGNALED(status);
    relay->status = status;
}

static void reap(struct relay *relay)
{
    int status;
    for (pid_t pid; !relay->child_ended && (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        if (pid == relay->child)
            note_status(relay, status);
    if (!relay->child_ended && waitpid(relay->child, &status, WNOHANG | WUNTRACED | WCONTINUED) > 0)
        note_status(relay, status);
}

/*
 * A SIGCONT cancels a pending stop. So raise the stop while it is blocked, check that the child is
 * still stopped, and only then unblock it: no SIGCONT can be missed in between.
 */
static void stop_with_child(struct relay *relay)
{
    int signal = relay->stop_request;
    sigset_t set = set_of(signal);
    relay->stop_request = 0;
    raise(signal);
    reap(relay);
    if (!relay->child_stopped) {
        take_pending(signal);
        return;
    }
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

void relay_serve(struct relay *relay)
{
    struct signalfd_siginfo info;
    while (read(relay->signals, &info, sizeof info) == sizeof info) {
        bool our_own = (pid_t)info.ssi_pid == getpid(); /* SIGPIPE from a report, say */
        if (info.ssi_signo != SIGCHLD && !our_own)
            pass_on(relay, (int)info.ssi_signo);
    }
    reap(relay);
    /*
     * Stop only if we were told to as well. A child that was stopped alone will be continued alone,
     * and then needs us running to answer its held calls.
     */
    if (relay->child_stopped && relay->stop_request)
        stop_with_child(relay);
}

void relay_end(struct relay *relay)
{
    companion_end(&relay->witness);
}

void die_of(int number)
{
    enum { SHELL_SIGNAL_BASE = 128 };
    sigset_t set = set_of(number);
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    raise(number);
    _exit(SHELL_SIGNAL_BASE + number); /* as pid 1 of a container, which cannot signal itself */
}
