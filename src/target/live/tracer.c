/*
 * All tracing is done by a dedicated thread, which detaches by exiting. The kernel then detaches
 * every tracee at once, even one that never stopped, which PTRACE_DETACH cannot do. The same
 * happens when we are killed, so there is one way to detach, and every run tests it.
 *
 * No stop is ever consumed (WNOWAIT): a thread that stopped to take a signal keeps that signal in
 * its unread status, and the kernel delivers it when the tracer is gone.
 */
#include "target/live/tracer.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/procfs.h"
#include "base/worker.h"
#include "target/live/denial.h"
#include "target/live/sleep.h"
#include "target/live/stop.h"

#include <errno.h>
#include <semaphore.h>
#include <sys/ptrace.h>
#include <unistd.h>

enum {
    OTHER_TRACER_MS = 2000, /* how long to wait for another tracer to detach */
    RETRY_MICROSECONDS = 2000,
    MAX_SCANS = 1000, /* for threads that were started meanwhile */
    /*
     * A running thread may be inside a long write, which a stop would cut short. So it is watched
     * until it sleeps, or uses PROOF_MICROSECONDS of CPU time without sleeping, or
     * LONGEST_WATCH_MICROSECONDS pass. A thread that is likely in a call gets the longest watch.
     */
    PROOF_MICROSECONDS = 1000,
    LONGEST_WATCH_MICROSECONDS = 20 * 1000,
    WATCH_STEP_MICROSECONDS = 50,
};

/* What is kept of each thread that has been seen. */
struct tracee {
    bool seized, likely_in_call;
    bool streams;        /* it goes from one long write to the next, and is never stopped running */
    uint64_t mark;       /* for has_run_since, taken when it was left asleep */
    uint64_t first_time; /* its CPU time when it was first watched */
};

struct tracer {
    struct arena *arena;
    int pid, must_stop;
    const struct cpu *cpu;
    os_thread_list *threads; /* an exited thread has tid 0 until forget_exited removes it */
    struct error error;
    struct map tracees; /* by tid */
    bool was_stopped;   /* by a signal, which has already interrupted every system call */
    bool failed, out_of_memory;

    pthread_t thread;
    int tid;
    const os_thread_pointers *woken; /* the threads for tracer_catch; NULL asks to detach */
    sem_t asked, answered;
    sigset_t callers_signals;
};

static struct tracee *tracee_of(const struct tracer *tracer, const struct os_thread *thread)
{
    return map_get(&tracer->tracees, thread->tid);
}

/* Seizing does not stop a thread. False when it has exited, or the attach was refused. */
static bool seize(struct tracer *tracer, int tid, int64_t patience_ms)
{
    struct tracee *tracee = map_get(&tracer->tracees, tid);
    int64_t since = now_ms();
    while (!tracee->seized && ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0) {
        if (state_is_dead(proc_thread_state(tid)))
            return false;
        if (now_ms() - since >= patience_ms) {
            struct attach_facts facts = gather_attach_facts(tracer->pid, tid);
            tracer->failed = true;
            return fail_as_denied(&facts, &tracer->error);
        }
        usleep(RETRY_MICROSECONDS);
    }
    return tracee->seized = true;
}

/* Every jvmscope seizes the same thread first, so a second one waits here before it holds any. */
static void seize_first(struct tracer *tracer, const os_thread_pointers *threads)
{
    LIST_EACH (thread, threads) {
        tracer->was_stopped = proc_thread_state((*thread)->tid) == 'T';
        if (seize(tracer, (*thread)->tid, OTHER_TRACER_MS) || tracer->failed)
            return;
    }
}

static enum sleep_kind look(struct tracer *tracer, struct os_thread *thread)
{
    if (tracer->was_stopped || thread->tid == tracer->must_stop)
        return SLEEP_SOUND;
    enum sleep_kind kind = look_at_sleep(tracer->cpu, thread, &tracee_of(tracer, thread)->mark);
    thread->left_asleep |= kind == SLEEP_FRAGILE;
    return kind;
}

bool tracer_leave_again(struct tracer *tracer, struct os_thread *thread)
{
    return look(tracer, thread) == SLEEP_FRAGILE;
}

bool tracer_finds_asleep(const struct tracer *tracer, const struct os_thread *thread)
{
    return !has_run_since(thread->tid, tracee_of(tracer, thread)->mark);
}

static bool has_run_long(const struct tracer *tracer, const struct os_thread *thread,
                         int64_t watched, bool has_suspects)
{
    uint64_t time;
    return watched >= LONGEST_WATCH_MICROSECONDS ||
           (watched >= PROOF_MICROSECONDS && !has_suspects &&
            (!cpu_microseconds(thread->tid, &time) ||
             time - tracee_of(tracer, thread)->first_time >= PROOF_MICROSECONDS));
}

/*
 * Settles each thread that is asleep or has run long enough, by stopping it or leaving it asleep.
 * The others stay in the list. A thread is checked right before its interrupt, since a call that it
 * enters in between would be cut short.
 */
static void settle_some(struct tracer *tracer, os_thread_pointers *threads,
                        os_thread_pointers *interrupted, int64_t watched)
{
    /* While a thread that is likely in a call is being watched, the others may as well run. */
    bool has_suspects = false;
    LIST_EACH (thread, threads)
        has_suspects |= tracee_of(tracer, *thread)->likely_in_call;
    size_t kept = 0;
    for (size_t i = 0; i < threads->count && !tracer->failed; i++) {
        struct os_thread *thread = threads->items[i];
        bool is_due = has_run_long(tracer, thread, watched, has_suspects);
        enum sleep_kind kind = look(tracer, thread);
        if (kind == SLEEP_FRAGILE)
            continue;
        if (kind == SLEEP_NONE && !is_due) {
            threads->items[kept++] = thread;
        } else if (kind == SLEEP_NONE && tracee_of(tracer, thread)->streams) {
            thread->left_asleep = true; /* and has woken, so it is caught again or given up */
            thread->registers.known = 0;
        } else if (seize(tracer, thread->tid, 0)) {
            ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
            LIST_ADD(tracer->arena, interrupted, thread);
        } else {
            *thread = (struct os_thread){0};
        }
    }
    threads->count = kept;
}

static void await_stops(const struct tracer *tracer, os_thread_pointers *interrupted)
{
    int64_t since = now_ms();
    LIST_EACH (item, interrupted) {
        struct os_thread *thread = *item;
        thread->left_asleep = thread->call.known = false;
        thread->registers.known = 0;
        if (!await_stop(tracer->cpu, tracer->arena, thread, since))
            thread->tid = 0;
    }
    interrupted->count = 0;
}

static void forget_exited(os_thread_list *threads)
{
    size_t kept = 0;
    LIST_EACH (thread, threads)
        if (thread->tid && kept++ != (size_t)(thread - threads->items))
            threads->items[kept - 1] = *thread;
    threads->count = kept;
}

/* Sleeping threads go first, so that those with work to do lose the least time. */
static void settle(struct tracer *tracer, os_thread_pointers threads, bool may_watch)
{
    os_thread_pointers interrupted = {0};
    settle_some(tracer, &threads, &interrupted, may_watch ? 0 : LONGEST_WATCH_MICROSECONDS);
    int64_t since = clock_microseconds(CLOCK_MONOTONIC);
    LIST_EACH (thread, &threads) {
        struct tracee *tracee = tracee_of(tracer, *thread);
        cpu_microseconds((*thread)->tid, &tracee->first_time);
        tracee->likely_in_call = (*thread)->left_asleep || is_often_in_kernel((*thread)->tid);
        tracee->streams = tracee->likely_in_call && writes_in_bulk((*thread)->tid);
    }
    await_stops(tracer, &interrupted);
    while (threads.count) {
        settle_some(tracer, &threads, &interrupted, clock_microseconds(CLOCK_MONOTONIC) - since);
        if (threads.count)
            usleep(WATCH_STEP_MICROSECONDS);
    }
    await_stops(tracer, &interrupted);
    forget_exited(tracer->threads);
}

static os_thread_pointers add_new_threads(struct tracer *tracer)
{
    os_thread_list *threads = tracer->threads;
    size_t known = threads->count;
    tid_list tids = proc_threads(tracer->arena, tracer->pid);
    LIST_EACH (tid, &tids) {
        if (map_get(&tracer->tracees, *tid))
            continue;
        map_put(tracer->arena, &tracer->tracees, *tid, ARENA_NEW(tracer->arena, struct tracee));
        LIST_ADD(tracer->arena, threads, (struct os_thread){.tid = *tid, .inner_tid = *tid});
    }
    os_thread_pointers added = {0};
    for (size_t i = known; i < threads->count; i++)
        LIST_ADD(tracer->arena, &added, &threads->items[i]);
    return added;
}

bool tracer_misses_threads(const struct tracer *tracer)
{
    SCRATCH_ARENA(scratch);
    tid_list tids = proc_threads(&scratch, tracer->pid);
    LIST_EACH (tid, &tids)
        if (!map_get(&tracer->tracees, *tid))
            return true;
    return false;
}

static bool stop_process(struct tracer *tracer)
{
    for (int scan = 0; scan < MAX_SCANS && !tracer->failed; scan++) {
        os_thread_pointers added = add_new_threads(tracer);
        if (!added.count)
            return tracer->threads->count ||
                   fail(&tracer->error, ERROR_NOT_FOUND,
                        "process %d has died or exited; if it left a core, read that", tracer->pid);
        if (!scan)
            seize_first(tracer, &added);
        /* Watch only in the first scan: watched threads run on, and could keep starting others. */
        settle(tracer, added, !scan);
    }
    return !tracer->failed &&
           fail(&tracer->error, ERROR_SYSTEM,
                "process %d starts threads faster than they can be stopped; stop it with "
                "`kill -STOP` first",
                tracer->pid);
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

static void do_as_asked(void *argument)
{
    struct tracer *tracer = argument;
    if (tracer->woken)
        settle(tracer, *tracer->woken, true);
    else
        tracer->failed = !stop_process(tracer);
}

static void *trace(void *argument)
{
    struct tracer *tracer = argument;
    tracer->tid = gettid();
    discard_stop_notices(&tracer->callers_signals);
    do {
        tracer->out_of_memory = !within_memory(do_as_asked, tracer);
        sem_post(&tracer->answered);
        await(&tracer->asked);
    } while (tracer->woken);
    return NULL;
}

struct tracer *tracer_stop(struct arena *arena, int pid, int must_stop, const struct cpu *cpu,
                           os_thread_list *threads, struct error *error)
{
    struct tracer *tracer = ARENA_NEW(arena, struct tracer);
    *tracer = (struct tracer){
        .arena = arena, .pid = pid, .must_stop = must_stop, .cpu = cpu, .threads = threads};
    sem_init(&tracer->answered, 0, 0);
    sem_init(&tracer->asked, 0, 0);
    defer_suspension(&tracer->callers_signals);
    int failure = start_worker(&tracer->thread, trace, tracer);
    if (failure) {
        pthread_sigmask(SIG_SETMASK, &tracer->callers_signals, NULL);
        fail(error, ERROR_SYSTEM, "cannot start a thread: %s; raise `ulimit -u` or `ulimit -v`",
             strerror(failure));
        return NULL;
    }
    await(&tracer->answered);
    if (!tracer->failed && !tracer->out_of_memory)
        return tracer;
    *error = tracer->error;
    tracer_release(tracer);
    if (tracer->out_of_memory)
        out_of_memory();
    return NULL;
}

void tracer_catch(struct tracer *tracer, const os_thread_pointers *woken)
{
    tracer->woken = woken;
    sem_post(&tracer->asked);
    await(&tracer->answered);
    tracer->woken = NULL;
    if (tracer->out_of_memory)
        out_of_memory();
}

void tracer_release(struct tracer *tracer)
{
    sem_post(&tracer->asked);
    pthread_join(tracer->thread, NULL);
    await_detaching(tracer->tid);
    sem_destroy(&tracer->answered);
    sem_destroy(&tracer->asked);
    pthread_sigmask(SIG_SETMASK, &tracer->callers_signals, NULL);
}
