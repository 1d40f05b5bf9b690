/* As in tracer.c, a thread of our own does the tracing, and its exit detaches whatever is left. */
#include "target/live/glimpse.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "base/worker.h"
#include "target/live/denial.h"
#include "target/live/stop.h"

#include <sys/ptrace.h>
#include <unistd.h>

/* Of a deeper stack, the outer frames are read while the thread runs. They change least. */
enum { COPIED_BYTES = 256 << 10, RED_ZONE = 128 };

struct job {
    struct target *target;
    struct arena *arena;
    struct glimpse *glimpse;
    struct held_memory held;
    enum glimpse_result result;
    int tracer;
    bool attached, out_of_memory;
};

static void copy_range(struct job *job, struct range range)
{
    size_t size = min_u64(range.end - range.start, COPIED_BYTES);
    uint8_t *bytes = arena_alloc(job->arena, size);
    size = target_copy(job->target, range.start, bytes, size);
    LIST_ADD(job->arena, &job->held.parts, (struct window){range.start, size, bytes});
}

static void copy_memory(struct job *job)
{
    const struct os_thread *thread = &job->glimpse->thread;
    addr_t sp = register_get(&thread->registers, target_facts(job->target)->cpu->sp) - RED_ZONE;
    const struct mapping *stack = target_mapping_at(job->target, sp);
    copy_range(job, (struct range){sp, stack ? stack->range.end : sp + COPIED_BYTES});
    range_list ranges = {0};
    job->glimpse->find(job->glimpse->context, thread, job->arena, &ranges);
    LIST_EACH (range, &ranges)
        copy_range(job, *range);
}

static void stop_and_copy(void *argument)
{
    struct job *job = argument;
    struct os_thread *thread = &job->glimpse->thread;
    job->attached = ptrace(PTRACE_SEIZE, thread->tid, NULL, NULL) == 0;
    job->result = job->attached ? GLIMPSE_DECLINED : GLIMPSE_FAILED;
    if (!job->attached || !job->glimpse->may_stop(job->glimpse->context))
        return;
    ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
    job->result = GLIMPSE_MISSED;
    if (!await_stop(target_facts(job->target)->cpu, job->arena, thread, now_ms()) ||
        thread->no_registers_because)
        return;
    copy_memory(job);
    /* Sooner than our exit would. A signal that the thread had stopped to take goes with it. */
    job->attached = ptrace(PTRACE_DETACH, thread->tid, NULL, (long)thread->signal.number) != 0;
    job->result = GLIMPSE_TAKEN;
}

static void *trace(void *argument)
{
    struct job *job = argument;
    job->tracer = gettid();
    job->out_of_memory = !within_memory(stop_and_copy, job);
    return NULL;
}

static enum glimpse_result explain_refusal(const struct job *job, struct error *error)
{
    int tid = job->glimpse->thread.tid;
    if (state_is_dead(proc_thread_state(tid)))
        return GLIMPSE_MISSED;
    struct attach_facts facts = gather_attach_facts(target_facts(job->target)->pid, tid);
    fail_as_denied(&facts, error);
    return GLIMPSE_FAILED;
}

enum glimpse_result take_glimpse(struct target *target, struct arena *arena,
                                 struct glimpse *glimpse, struct held_memory *held,
                                 struct error *error)
{
    struct job job = {.target = target, .arena = arena, .glimpse = glimpse};
    sigset_t signals;
    defer_suspension(&signals);
    pthread_t worker;
    int failure = start_worker(&worker, trace, &job);
    if (!failure)
        pthread_join(worker, NULL);
    if (job.attached)
        await_detaching(job.tracer);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    if (job.out_of_memory)
        out_of_memory();
    if (failure) {
        fail(error, ERROR_SYSTEM, "cannot start a thread: %s; raise `ulimit -u` or `ulimit -v`",
             strerror(failure));
        return GLIMPSE_FAILED;
    }
    held_memory_sort(&job.held);
    *held = job.held;
    return job.result == GLIMPSE_FAILED ? explain_refusal(&job, error) : job.result;
}
