/*
 * All tracing is done by a thread of its own, which lets go by exiting. The kernel then detaches
 * every tracee at once, even one that never stopped, which PTRACE_DETACH cannot do. It is also what
 * happens when we are killed, so there is one way out, and every run tests it.
 *
 * No stop is ever consumed (WNOWAIT): a thread that stopped to take a signal keeps that signal in
 * its unread status, and the kernel delivers it when the tracer is gone.
 */
#include "target/tracer.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/worker.h"
#include "target/denial.h"
#include "target/procfs.h"
#include "target/signals.h"

#include <elf.h>
#include <errno.h>
#include <semaphore.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    POLL_MICROSECONDS = 20,
    LOOK_AT_STATE_MS = 5,     /* after this long, ask /proc why a thread has not stopped */
    UNINTERRUPTIBLE_MS = 200, /* how long to wait for a thread that sleeps in the kernel */
    RUNNABLE_MS = 10 * 1000,  /* and for one that only needs a CPU */
    OTHER_TRACER_MS = 2000,   /* and for another reader to let go */
    RETRY_MICROSECONDS = 2000,
    MAX_SCANS = 1000, /* for threads that were started meanwhile */
    MAX_REGISTER_SET_SIZE = 1024,
};

struct tracer {
    struct arena *arena;
    int pid;
    const struct arch *arch;
    os_thread_list *threads;
    struct error *error;
    struct map seen; /* by tid */
    bool stopped;

    pthread_t thread;
    int tid;
    sem_t answered, released;
    sigset_t callers_signals;
};

static bool get_register_set(int tid, uintptr_t kind, void *set, size_t size)
{
    struct iovec vector = {set, size};
    return ptrace(PTRACE_GETREGSET, tid, kind, &vector) == 0 && vector.iov_len == size;
}

static void read_stopped_thread(const struct tracer *tracer, struct os_thread *thread, int status)
{
    const struct arch *arch = tracer->arch;
    uint64_t set[MAX_REGISTER_SET_SIZE / sizeof(uint64_t)];
    if (!get_register_set(thread->tid, NT_PRSTATUS, set, arch->general_set_size)) {
        thread->no_registers_because = "its registers could not be read";
        return;
    }
    arch->load_general_set(set, &thread->registers, &thread->thread_pointer);
    thread->general_set = arena_copy(tracer->arena, set, arch->general_set_size);
    if (get_register_set(thread->tid, NT_FPREGSET, set, arch->float_set_size)) {
        arch->load_float_set(set, &thread->registers);
        thread->float_set = arena_copy(tracer->arena, set, arch->float_set_size);
    }
    union {
        siginfo_t whole;
        struct signal_info start;
    } info;
    bool taking_signal = status >> 8 != PTRACE_EVENT_STOP;
    if (taking_signal && ptrace(PTRACE_GETSIGINFO, thread->tid, NULL, &info) == 0)
        thread->signal = decode_signal(&info.start);
}

/* Returns false for a thread that has exited. */
static bool await_stop(const struct tracer *tracer, struct os_thread *thread, int64_t since)
{
    for (;;) {
        siginfo_t event = {0};
        if (waitid(P_PID, thread->tid, &event, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL))
            return false;
        if (event.si_pid && event.si_code != CLD_TRAPPED)
            return false;
        if (event.si_pid) {
            read_stopped_thread(tracer, thread, event.si_status);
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
        usleep(POLL_MICROSECONDS);
    }
}

/* Another jvmscope lets go in a moment. We may wait for that as long as we hold nothing. */
static bool seize(int tid, bool may_wait)
{
    for (int64_t since = now_ms(); ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0;) {
        if (!may_wait || now_ms() - since > OTHER_TRACER_MS ||
            state_is_dead(proc_thread_state(tid)))
            return false;
        usleep(RETRY_MICROSECONDS);
    }
    return true;
}

/* Seizing does not stop a thread. Adds those that are new to the list. */
static bool seize_new_threads(struct tracer *tracer, tid_list *seized)
{
    tid_list tids = proc_threads(tracer->arena, tracer->pid);
    LIST_EACH (tid, &tids) {
        if (map_get(&tracer->seen, *tid))
            continue;
        map_put(tracer->arena, &tracer->seen, *tid, tracer);
        if (seize(*tid, !seized->count && !tracer->threads->count)) {
            LIST_ADD(tracer->arena, seized, *tid);
        } else if (!state_is_dead(proc_thread_state(*tid))) {
            struct attach_facts facts = gather_attach_facts(tracer->pid, *tid);
            return fail_as_denied(&facts, tracer->error);
        }
    }
    return true;
}

static void stop_threads(struct tracer *tracer, const tid_list *seized)
{
    LIST_EACH (tid, seized)
        ptrace(PTRACE_INTERRUPT, *tid, NULL, NULL);
    int64_t since = now_ms();
    LIST_EACH (tid, seized) {
        struct os_thread thread = {.tid = *tid, .inner_tid = *tid};
        if (await_stop(tracer, &thread, since))
            LIST_ADD(tracer->arena, tracer->threads, thread);
    }
}

static bool stop_process(struct tracer *tracer)
{
    for (int scan = 0; scan < MAX_SCANS; scan++) {
        size_t known = tracer->seen.count;
        tid_list seized = {0};
        if (!seize_new_threads(tracer, &seized))
            return false;
        stop_threads(tracer, &seized);
        if (tracer->seen.count == known)
            return tracer->threads->count ||
                   fail(tracer->error, ERROR_NOT_FOUND,
                        "process %d has exited; if it left a core, read that", tracer->pid);
    }
    return fail(tracer->error, ERROR_SYSTEM,
                "process %d starts threads faster than they can be stopped; stop it with "
                "`kill -STOP` first",
                tracer->pid);
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

static void *trace(void *argument)
{
    struct tracer *tracer = argument;
    tracer->tid = gettid();
    tracer->stopped = stop_process(tracer);
    sem_post(&tracer->answered);
    await(&tracer->released);
    return NULL;
}

/* Ctrl-Z must wait, or it would leave the JVM frozen with us. */
static void defer_suspension(struct tracer *tracer)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    sigaddset(&signals, SIGTTIN);
    sigaddset(&signals, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &signals, &tracer->callers_signals);
}

struct tracer *tracer_stop(struct arena *arena, int pid, const struct arch *arch,
                           os_thread_list *threads, struct error *error)
{
    struct tracer *tracer = ARENA_NEW(arena, struct tracer);
    *tracer = (struct tracer){
        .arena = arena, .pid = pid, .arch = arch, .threads = threads, .error = error};
    sem_init(&tracer->answered, 0, 0);
    sem_init(&tracer->released, 0, 0);
    defer_suspension(tracer);
    int failure = start_worker(&tracer->thread, trace, tracer);
    if (failure) {
        pthread_sigmask(SIG_SETMASK, &tracer->callers_signals, NULL);
        fail(error, ERROR_SYSTEM, "cannot start a thread: %s; raise `ulimit -u` or `ulimit -v`",
             strerror(failure));
        return NULL;
    }
    await(&tracer->answered);
    if (tracer->stopped)
        return tracer;
    tracer_release(tracer);
    return NULL;
}

void tracer_release(struct tracer *tracer)
{
    sem_post(&tracer->released);
    pthread_join(tracer->thread, NULL);
    /* A join returns a moment before the kernel has detached the tracees. */
    int64_t since = now_ms();
    while (tgkill(getpid(), tracer->tid, 0) == 0 && now_ms() - since < RUNNABLE_MS)
        usleep(POLL_MICROSECONDS);
    sem_destroy(&tracer->answered);
    sem_destroy(&tracer->released);
    pthread_sigmask(SIG_SETMASK, &tracer->callers_signals, NULL);
}
