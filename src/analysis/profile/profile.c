/*
 * A census now and then finds the threads that use the CPU, and only those are looked at in each
 * round of samples. What the VM has cached is kept from sample to sample, while its epoch lasts.
 */
#include "analysis/profile/profile.h"

#include "analysis/heap/counters.h"
#include "analysis/profile/sampler.h"
#include "analysis/profile/tally.h"
#include "analysis/stack/java_threads.h"
#include "base/clock.h"
#include "base/procfs.h"
#include "base/text.h"
#include "target/live/sleep.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    CENSUS_MICROSECONDS = 100 * 1000,
    CENSUS_COST_SHARE = 20, /* with many threads, censuses get one part in so many of the time */
    IDLE_CENSUSES = 10,     /* after so many without CPU time, a thread is no longer looked at */
    SAMPLES_IN_A_MOMENT = 2000, /* their frames pile up in the VM's arena */
    MAPPINGS_MICROSECONDS = 500 * 1000,
    REFUSALS_IN_A_ROW = 200, /* another jvmscope may hold the threads for a moment */
};

struct watched {
    struct hot_thread hot;
    struct sampled_thread sampled;
    uint64_t first_time, last_time;
    unsigned idle_censuses;
    bool was_introduced; /* it has had its one sample while asleep */
};

struct profiler {
    struct vm *vm;
    struct arena *arena;
    struct tally tally;
    struct map by_tid;
    LIST(struct watched *) all, busy;
    uint64_t epoch;
    size_t samples, refusals, taken;
    bool has_begun, wants_mappings;
    int64_t mappings_read;
};

static int64_t now(void)
{
    return clock_microseconds(CLOCK_MONOTONIC);
}

static void begin_moment(struct profiler *in)
{
    struct vm *vm = in->vm;
    target_forget_memory(vm->target);
    if (in->wants_mappings && now() - in->mappings_read > MAPPINGS_MICROSECONDS) {
        if (target_refresh_mappings(vm->target))
            native_refresh(vm->native);
        in->wants_mappings = false;
        in->mappings_read = now();
    }
    vm_begin(vm);
    in->epoch = vm->ops->progress.code_epoch(vm);
    in->samples = 0;
}

static struct watched *watch(struct profiler *in, int tid)
{
    struct watched *thread = map_get(&in->by_tid, (uint64_t)tid);
    if (thread)
        return thread;
    thread = ARENA_NEW(in->arena, struct watched);
    thread->hot.tid = thread->sampled.os.tid = tid;
    thread->idle_censuses = IDLE_CENSUSES;
    /* All the time of a thread that starts meanwhile counts. */
    if (!in->has_begun)
        cpu_microseconds(tid, &thread->first_time);
    thread->last_time = thread->first_time;
    map_put(in->arena, &in->by_tid, (uint64_t)tid, thread);
    LIST_ADD(in->arena, &in->all, thread);
    return thread;
}

/* A thread attaches to the VM, and gets its name, some time after it has started. */
static void identify(struct profiler *in, struct watched *thread)
{
    struct sampled_thread *sampled = &thread->sampled;
    if (!sampled->os.inner_tid) {
        target_identify(in->vm->target, in->arena, &sampled->os);
        thread->hot.name = sampled->os.name ?: "(native)";
        in->wants_mappings |= in->has_begun;
    }
    const struct vm_thread *record = vm_thread_by_tid(in->vm, sampled->os.inner_tid);
    sampled->record = record ? record->address : 0;
    sampled->may_write |= is_often_in_kernel(sampled->os.tid);
    thread->hot.java |= record != NULL;
    if (record && record->name && !equals(record->name, thread->hot.name))
        thread->hot.name = arena_string(in->arena, record->name);
}

static void take_census(struct profiler *in)
{
    SCRATCH_ARENA(scratch);
    tid_list tids = proc_threads(&scratch, target_facts(in->vm->target)->pid);
    bool has_news = false;
    in->busy.count = 0;
    LIST_EACH (tid, &tids) {
        struct watched *thread = watch(in, *tid);
        uint64_t time = thread->last_time;
        bool has_run = in->has_begun ? cpu_microseconds(*tid, &time) && time > thread->last_time
                                     : is_running(*tid);
        has_news |= has_run && thread->idle_censuses >= IDLE_CENSUSES;
        thread->last_time = max_u64(time, thread->last_time);
        thread->idle_censuses = has_run ? 0 : thread->idle_censuses + 1;
        if (thread->idle_censuses < IDLE_CENSUSES)
            LIST_ADD(in->arena, &in->busy, thread);
    }
    if (has_news || in->wants_mappings)
        begin_moment(in);
    LIST_EACH (thread, &in->busy)
        if (has_news || (*thread)->sampled.record || !(*thread)->idle_censuses)
            identify(in, *thread);
    in->has_begun = true;
}

static void name_by_sample(struct profiler *in, struct watched *thread, const struct thread *walked)
{
    struct vm *vm = in->vm;
    const char *name =
        thread->hot.java || thread->sampled.is_vms_own || !vm->ops->stacks.name_os_thread
            ? NULL
            : vm->ops->stacks.name_os_thread(vm, walked->os_thread, &walked->frames);
    if (name) {
        thread->hot.name = arena_string(in->arena, name);
        thread->sampled.is_vms_own = true;
    }
}

static bool sample_thread(struct profiler *in, struct watched *thread, bool counts,
                          struct error *error)
{
    struct vm *vm = in->vm;
    target_forget_memory(vm->target);
    if (vm->ops->progress.code_epoch(vm) != in->epoch || ++in->samples > SAMPLES_IN_A_MOMENT)
        begin_moment(in);
    struct sample sample;
    enum glimpse_result result = take_sample(vm, &thread->sampled, &sample, error);
    in->refusals = result == GLIMPSE_FAILED ? in->refusals + 1 : 0;
    if (result != GLIMPSE_TAKEN)
        return in->refusals < REFUSALS_IN_A_ROW;
    in->taken++;
    const frame_list *frames = &sample.thread.frames;
    if (sample.stopped)
        name_by_sample(in, thread, &sample.thread);
    if (!counts)
        return true;
    bool incomplete = !sample.stopped || sample.thread.stopped_because;
    in->wants_mappings |= sample.stopped && incomplete;
    thread->hot.unstopped_samples += !sample.stopped;
    thread->hot.collecting_samples +=
        vm->ops->progress.is_collecting(vm, "", thread->hot.java, frames);
    count_sample(&in->tally, vm, &thread->hot, frames, incomplete);
    return true;
}

/* The VM's own threads are known by their stacks, and one that sleeps on a lock may be stopped. */
static bool sample_round(struct profiler *in, struct error *error)
{
    LIST_EACH (item, &in->busy) {
        struct watched *thread = *item;
        bool runs = is_running(thread->hot.tid);
        bool introduces = !runs && !thread->hot.java && !thread->was_introduced;
        thread->was_introduced |= introduces;
        if ((runs || introduces) && !sample_thread(in, thread, runs, error))
            return false;
    }
    return true;
}

static void sleep_until(int64_t moment)
{
    int64_t left = moment - now();
    if (left > 0)
        usleep((useconds_t)left);
}

/* Rounds come at uneven times, so as not to keep step with anything in the program. */
static bool run(struct profiler *in, struct profile_request request, struct profile *profile,
                struct error *error)
{
    int64_t period = 1000 * 1000 / request.rate, census = 0;
    int64_t start = now(), end = start + (int64_t)request.milliseconds * 1000;
    unsigned seed = (unsigned)start;
    for (int64_t round = start; round < end && !profile->ended;
         round = (int64_t)max_u64((uint64_t)(round + period), (uint64_t)now())) {
        sleep_until(round + rand_r(&seed) % period);
        if (now() >= census) {
            int64_t began = now();
            take_census(in);
            census = now() + (int64_t)max_u64(CENSUS_MICROSECONDS,
                                              (uint64_t)(now() - began) * CENSUS_COST_SHARE);
            profile->ended = target_died(in->vm->target);
        }
        if (!sample_round(in, error))
            return false;
    }
    return !in->refusals || in->taken;
}

static void sum_up(struct profiler *in, struct profile *profile)
{
    struct vm *vm = in->vm;
    LIST_EACH (item, &in->all) {
        struct hot_thread *thread = &(*item)->hot;
        thread->cpu_seconds = (double)((*item)->last_time - (*item)->first_time) / 1e6;
        if (!thread->cpu_seconds || !thread->name)
            continue;
        profile->cpu_seconds += thread->cpu_seconds;
        if (vm->ops->progress.is_collecting(vm, thread->name, thread->java, &(frame_list){0}))
            profile->collector_cpu_seconds += thread->cpu_seconds;
        else if (thread->samples)
            profile->collector_cpu_seconds +=
                thread->cpu_seconds * (double)thread->collecting_samples / (double)thread->samples;
        LIST_ADD(in->arena, &profile->threads, thread);
    }
    sort_profile(profile);
}

/* The seconds for which collections have stopped the program; negative when not known. */
static double read_paused_seconds(struct profiler *in)
{
    struct vm_counters counters;
    begin_moment(in);
    return read_counters(in->vm, &counters) || counters.concurrent ? -1
                                                                   : seconds_collecting(&counters);
}

/* This has the time of threads that have ended too. It is 0 once the process has. */
static double process_cpu_seconds(const struct vm *vm)
{
    clockid_t clock;
    struct timespec time = {0};
    if (clock_getcpuclockid(target_facts(vm->target)->pid, &clock) == 0)
        clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

bool take_profile(struct vm *vm, struct profile_request request, struct profile *profile,
                  struct error *error)
{
    struct profiler in = {.vm = vm, .arena = request.arena, .tally.arena = request.arena};
    *profile = (struct profile){0};
    uint64_t time;
    if (!cpu_microseconds(proc_living_thread(target_facts(vm->target)->pid), &time))
        return target_check_alive(vm->target, error) &&
               fail(error, ERROR_UNSUPPORTED,
                    "this kernel keeps no /proc/PID/schedstat, which has each thread's CPU time; "
                    "take a few `jvmscope stack` instead");
    double paused_before = read_paused_seconds(&in);
    double cpu_before = process_cpu_seconds(vm);
    int64_t start = now();
    if (!run(&in, request, profile, error))
        return false;
    take_census(&in);
    profile->seconds = (double)(now() - start) / 1e6;
    double cpu = process_cpu_seconds(vm) - cpu_before;
    double paused = read_paused_seconds(&in);
    profile->paused_seconds = paused < 0 || paused_before < 0 ? -1
                              : paused > paused_before        ? paused - paused_before
                                                              : 0;
    sum_up(&in, profile);
    if (cpu > profile->cpu_seconds) {
        profile->unseen_cpu_seconds = cpu - profile->cpu_seconds;
        profile->cpu_seconds = cpu;
    }
    return true;
}
