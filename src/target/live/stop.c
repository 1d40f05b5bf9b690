#include "target/live/stop.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "target/signals.h"

#include <elf.h>
#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    QUICK_LOOKS = 100, /* a thread that is on a CPU stops sooner than any sleep of ours ends */
    POLL_MICROSECONDS = 20,
    LOOK_AT_STATE_MS = 5,     /* after this long, ask /proc why a thread has not stopped */
    UNINTERRUPTIBLE_MS = 200, /* how long to wait for a thread that sleeps in the kernel */
    RUNNABLE_MS = 10 * 1000,  /* and for one that only needs a CPU */
    MAX_REGISTER_SET_SIZE = 1024,
};

static bool get_register_set(int tid, uintptr_t kind, void *set, size_t size)
{
    struct iovec vector = {set, size};
    return ptrace(PTRACE_GETREGSET, tid, kind, &vector) == 0 && vector.iov_len == size;
}

static void read_stopped_thread(const struct cpu *cpu, struct arena *arena,
                                struct os_thread *thread, int status)
{
    uint64_t set[MAX_REGISTER_SET_SIZE / sizeof(uint64_t)];
    if (!get_register_set(thread->tid, NT_PRSTATUS, set, cpu->general_set_size)) {
        thread->no_registers_because = "its registers could not be read";
        return;
    }
    cpu->load_general_set(set, &thread->registers, &thread->thread_pointer);
    thread->general_set = arena_copy(arena, set, cpu->general_set_size);
    if (cpu->thread_pointer_note)
        get_register_set(thread->tid, cpu->thread_pointer_note, &thread->thread_pointer,
                         sizeof thread->thread_pointer);
    if (get_register_set(thread->tid, NT_FPREGSET, set, cpu->float_set_size)) {
        cpu->load_float_set(set, &thread->registers);
        thread->float_set = arena_copy(arena, set, cpu->float_set_size);
    }
    union {
        siginfo_t whole;
        struct signal_info start;
    } info;
    bool taking_signal = status >> 8 != PTRACE_EVENT_STOP;
    if (taking_signal && ptrace(PTRACE_GETSIGINFO, thread->tid, NULL, &info) == 0)
        thread->signal = decode_signal(&info.start);
}

bool await_stop(const struct cpu *cpu, struct arena *arena, struct os_thread *thread, int64_t since)
{
    for (int looks = 0;; looks++) {
        siginfo_t event = {0};
        if (waitid(P_PID, thread->tid, &event, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL))
            return false;
        if (event.si_pid && event.si_code != CLD_TRAPPED)
            return false;
        if (event.si_pid) {
            read_stopped_thread(cpu, arena, thread, event.si_status);
            return true;
        }
        int64_t waited = now_ms() - since;
        char state = waited < LOOK_AT_STATE_MS ? 'R' : proc_thread_state(thread->tid);
        if (state_is_dead(state))
            return false;
        if (waited > (state == 'D' ? UNINTERRUPTIBLE_MS : RUNNABLE_MS)) {
            thread->no_registers_because = state == 'D'
                                               ? "it is in uninterruptible sleep in the kernel"
                                               : "it did not stop in time";
            return true;
        }
        if (looks < QUICK_LOOKS)
            sched_yield();
        else
            usleep(POLL_MICROSECONDS);
    }
}

void defer_suspension(sigset_t *before)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    sigaddset(&signals, SIGTTIN);
    sigaddset(&signals, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &signals, before);
}

void discard_stop_notices(const sigset_t *callers_signals)
{
    struct sigaction action;
    if (sigismember(callers_signals, SIGCHLD) || sigaction(SIGCHLD, NULL, &action) != 0 ||
        action.sa_handler != SIG_DFL)
        return;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

void await_detaching(int tracer)
{
    int64_t since = now_ms();
    while (tgkill(getpid(), tracer, 0) == 0 && now_ms() - since < RUNNABLE_MS)
        usleep(POLL_MICROSECONDS);
}
