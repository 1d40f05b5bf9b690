/* A live process of this machine. */
#include "base/clock.h"
#include "base/procfs.h"
#include "base/worker.h"
#include "target/backend.h"
#include "target/live/denial.h"
#include "target/live/glimpse.h"
#include "target/live/sleep.h"
#include "target/live/sleepers.h"
#include "target/maps.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

struct process {
    struct target target;
    int living_tid;        /* the thread to read through: an exited leader has no memory */
    struct tracer *tracer; /* while it is paused */
    struct arena moment;   /* the threads and mappings of the last pause */
    struct arena glimpse;  /* the copies of the last one */
    struct held_memory held;
    bool living_is_stopped; /* living_tid is stopped, so it exits only if the process dies */
    bool disturbed;         /* a thread that this pause left asleep ran before it was copied */
    bool died;
    int64_t mappings_read_ms;
};

enum { MAX_THREAD_NAME = 64, MAPPINGS_FRESH_MS = 50 };
/* Memory for the stacks is cleared before the pause, but no more than stays in the CPU's caches. */
enum { MEMORY_PER_THREAD = 32 << 10, MAX_STOCK = 8 << 20 };

struct thread_identity {
    const char *name;
    int inner_tid;
};

static size_t process_copy(const struct target *target, addr_t address, void *buffer, size_t size)
{
    const struct process *process = (const struct process *)target;
    size_t done = 0;
    while (done < size) {
        struct iovec ours = {(uint8_t *)buffer + done, size - done};
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel takes the address as a pointer */
        struct iovec theirs = {(void *)(uintptr_t)(address + done), size - done};
        ssize_t count = process_vm_readv(process->living_tid, &ours, 1, &theirs, 1, 0);
        if (count <= 0)
            break;
        done += count;
    }
    held_memory_overlay(&process->held, address, buffer, done);
    return done;
}

static const char *process_mapping_link(const struct target *target, struct arena *arena,
                                        const struct mapping *mapping)
{
    return arena_format(arena, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
                        ((const struct process *)target)->living_tid, mapping->range.start,
                        mapping->range.end);
}

static void read_mappings(struct process *process)
{
    char *text = proc_read(&process->moment, process->living_tid, "maps", NULL);
    maps_parse(&process->target, &process->moment, text);
    process->mappings_read_ms = now_ms();
}

static bool process_refresh_mappings(struct target *target)
{
    struct process *process = (struct process *)target;
    bool is_stale = now_ms() - process->mappings_read_ms > MAPPINGS_FRESH_MS;
    if (is_stale)
        read_mappings(process);
    return is_stale;
}

/* The thread's id in its own pid namespace. NSpid lists its ids from our namespace inwards. */
static int innermost_id(const char *status, int tid)
{
    const char *ids = status_field(status, "NSpid");
    for (char *end; *ids && *ids != '\n'; ids = end) {
        long id = strtol(ids, &end, 10);
        if (end == ids)
            break;
        tid = (int)id;
    }
    return tid;
}

void target_identify(const struct target *target, struct arena *arena, struct os_thread *thread)
{
    SCRATCH_ARENA(scratch);
    char name[MAX_THREAD_NAME];
    int tid = thread->tid;
    thread->name =
        proc_read_line(tid, "comm", name, sizeof name) ? arena_string(arena, name) : NULL;
    thread->inner_tid =
        target->facts.inner_pid ? innermost_id(proc_read(&scratch, tid, "status", NULL), tid) : tid;
}

static const struct thread_identity *identify(struct process *process, struct map *known, int tid)
{
    struct thread_identity *identity = map_get(known, tid);
    if (identity)
        return identity;
    struct os_thread thread = {.tid = tid};
    target_identify(&process->target, &process->moment, &thread);
    identity = ARENA_NEW(&process->moment, struct thread_identity);
    *identity = (struct thread_identity){thread.name, thread.inner_tid};
    map_put(&process->moment, known, tid, identity);
    return identity;
}

struct naming {
    const int *tids;
    size_t count;
    char (*names)[MAX_THREAD_NAME];
};

static void *read_names(void *argument)
{
    const struct naming *job = argument;
    for (size_t i = 0; i < job->count; i++)
        proc_read_line(job->tids[i], "comm", job->names[i], MAX_THREAD_NAME);
    return NULL;
}

/* The first look at a thread's folder in /proc is the slow one, so a second core shares many. */
static void identify_all(struct process *process, struct map *known, const tid_list *tids)
{
    enum { MANY_THREADS = 128 };
    struct arena *arena = &process->moment;
    size_t half =
        process->target.facts.inner_pid || tids->count < MANY_THREADS ? 0 : tids->count / 2;
    struct naming first = {tids->items, half, arena_alloc(arena, 2 * half * MAX_THREAD_NAME)};
    struct naming second = {tids->items + half, half, first.names + half};
    pthread_t worker;
    if (half && start_worker_beside(&worker, read_names, &second) == 0) {
        read_names(&first);
        pthread_join(worker, NULL);
    }
    for (size_t i = 0; i < tids->count; i++) {
        struct thread_identity named = {i < 2 * half ? first.names[i] : "", tids->items[i]};
        if (*named.name)
            map_put(arena, known, tids->items[i], arena_copy(arena, &named, sizeof named));
        else
            identify(process, known, tids->items[i]);
    }
}

static bool has_memory(int tid)
{
    uint8_t byte;
    struct iovec ours = {&byte, 1}, theirs = {NULL, 1};
    return process_vm_readv(tid, &ours, 1, &theirs, 1, 0) > 0 || errno != ESRCH;
}

/* Its threads lose their memory one by one. */
static bool is_being_killed(int pid)
{
    SCRATCH_ARENA(scratch);
    const char *pending = status_field(proc_read(&scratch, pid, "status", NULL), "ShdPnd");
    return strtoull(pending, NULL, 16) >> (SIGKILL - 1) & 1;
}

static bool process_has_died(struct target *target)
{
    struct process *process = (struct process *)target;
    if (process->living_is_stopped)
        process->died |= proc_thread_state(process->living_tid) != 't';
    else if (!process->died && !has_memory(process->living_tid))
        process->died = is_being_killed(target->facts.pid) ||
                        !has_memory(proc_living_thread(target->facts.pid));
    return process->died;
}

static void take_last_look(void *argument)
{
    struct process *process = argument;
    struct target *target = &process->target;
    if (process_has_died(target))
        warn_partial(target->facts.warnings,
                     "%s died while it was being read, which may be why anything is missing; if it "
                     "left a core, read that",
                     target->facts.name);
    else
        note_woken_sleepers(target, process->tracer, process->disturbed);
}

static void process_resume(struct target *target)
{
    struct process *process = (struct process *)target;
    if (!process->tracer)
        return;
    bool looked = within_memory(take_last_look, process);
    tracer_release(process->tracer);
    arenas_drop_stock();
    process->tracer = NULL;
    process->living_is_stopped = false;
    if (!looked)
        out_of_memory();
}

static bool process_hold_sleepers(struct target *target, thread_memory_finder *find, void *context)
{
    struct process *process = (struct process *)target;
    struct sleepers sleepers = {target, process->tracer, &process->moment, find, context};
    struct held_memory held = {0};
    process->disturbed = !hold_sleepers(&sleepers, &held);
    process->held = held;
    return !process->disturbed;
}

static bool process_has_woken(const struct target *target, const struct os_thread *thread)
{
    return !tracer_finds_asleep(((const struct process *)target)->tracer, thread);
}

static void use_thread(struct process *process, int tid)
{
    if (process->living_tid != tid)
        target_take_root(&process->target, tid);
    process->living_tid = tid;
}

static void use_stopped_thread(struct process *process)
{
    const os_thread_list *threads = &process->target.facts.threads;
    const struct os_thread *stopped = NULL;
    for (size_t i = 0; i < threads->count && !stopped; i++)
        stopped = threads->items[i].general_set ? &threads->items[i] : NULL;
    process->living_is_stopped = stopped;
    use_thread(process, (stopped ?: threads->items)->tid);
}

static bool process_pause(struct target *target, int must_stop, struct error *error)
{
    struct process *process = (struct process *)target;
    struct target_facts *facts = &target->facts;
    process_resume(target);
    arena_clear(&process->moment);
    process->held = (struct held_memory){0};
    process->disturbed = facts->left_sleepers = false;
    facts->mappings = (mapping_list){0};

    /* Read the threads' names and ids before stopping the process, to keep the pause short. */
    struct map identities = {0};
    tid_list tids = proc_threads(&process->moment, facts->pid);
    identify_all(process, &identities, &tids);
    facts->threads = (os_thread_list){ARENA_ARRAY(&process->moment, struct os_thread, tids.count),
                                      0, tids.count};
    arenas_stock_up(min_u64(tids.count * MEMORY_PER_THREAD, MAX_STOCK));

    process->tracer =
        tracer_stop(&process->moment, facts->pid, must_stop, facts->cpu, &facts->threads, error);
    if (process->tracer) {
        use_stopped_thread(process);
    } else {
        facts->threads.count = 0;
        arenas_drop_stock();
    }
    LIST_EACH (thread, &facts->threads) {
        const struct thread_identity *identity = identify(process, &identities, thread->tid);
        thread->name = identity->name;
        thread->inner_tid = identity->inner_tid;
        facts->left_sleepers |= thread->left_asleep;
    }
    if (process->living_is_stopped && !can_see_sleep(process->living_tid) &&
        !process_has_died(target))
        warn(facts->warnings,
             "/proc/%d/syscall cannot be read, so every thread was stopped, which can cut a "
             "blocking write short; run as the JVM's user or as root",
             facts->pid);
    read_mappings(process);
    return process->tracer;
}

static enum glimpse_result process_glimpse(struct target *target, struct glimpse *glimpse,
                                           struct error *error)
{
    struct process *process = (struct process *)target;
    use_thread(process,
               has_memory(process->living_tid) ? process->living_tid : glimpse->thread.tid);
    return take_glimpse(target, &process->glimpse, glimpse, &process->held, error);
}

static void process_forget_memory(struct target *target)
{
    struct process *process = (struct process *)target;
    process->held = (struct held_memory){0};
    arena_clear(&process->glimpse);
}

static void process_close(struct target *target)
{
    process_forget_memory(target);
    arena_clear(&((struct process *)target)->moment);
}

static bool find_process(struct process *process, struct error *error)
{
    SCRATCH_ARENA(scratch);
    int pid = process->target.facts.pid;
    const char *status = pid > 0 ? proc_read(&scratch, pid, "status", NULL) : NULL;
    if (!proc_is_ours(error))
        return false;
    if (!status && pid > 0 && kill(pid, 0) != 0 && errno == EPERM)
        return fail(error, ERROR_DENIED,
                    "process %d is another user's, and /proc hides it (hidepid); run as that "
                    "user, or use sudo",
                    pid);
    if (!status)
        return fail(error, ERROR_NOT_FOUND,
                    "no such process: %d; list the JVMs with `pgrep -a java`, or write ./%d for a "
                    "file of that name",
                    pid, pid);
    int leader = (int)number_in_status(status, "Tgid");
    if (leader == getpid())
        return fail(error, ERROR_USAGE,
                    "%d is this very process, which cannot stop itself; give a JVM's pid", pid);
    if (leader != pid)
        return fail(error, ERROR_USAGE, "%d is a thread of process %d; give the pid %d instead",
                    pid, leader, leader);
    const char *ids = status_field(status, "NSpid");
    if (ids[strcspn(ids, "\t\n")] == '\t')
        process->target.facts.inner_pid = innermost_id(status, pid);
    int tid = proc_living_thread(pid);
    if (!tid)
        return fail(error, ERROR_NOT_FOUND, "process %d has exited; if it left a core, read that",
                    pid);
    use_thread(process, tid);
    return true;
}

/* Reading memory takes the same permission as attaching, and disturbs nothing. */
static bool check_access(struct process *process, struct error *error)
{
    int pid = process->target.facts.pid;
    uint8_t byte;
    bool may_try = !call_blocked_by_seccomp();
    if (may_try && (process_copy(&process->target, 0, &byte, 1) || errno == EFAULT))
        return true;
    if (may_try && errno == ESRCH)
        return fail(error, ERROR_NO_JVM,
                    "process %d has no memory: it is a kernel thread or is exiting; give a JVM's "
                    "pid",
                    pid);
    struct attach_facts facts = gather_attach_facts(pid, process->living_tid);
    return fail_as_denied(&facts, error);
}

static void read_command_line(struct process *process)
{
    size_t size = 0;
    char *text = proc_read(&process->target.arena, process->living_tid, "cmdline", &size);
    for (size_t i = 0; i + 1 < size; i++)
        if (!text[i])
            text[i] = ' ';
    process->target.facts.command_line = size ? text : NULL;
}

struct target *target_open_process(int pid, const struct search_paths *paths,
                                   struct warnings *warnings, struct error *error)
{
    static const struct target_backend backend = {.copy = process_copy,
                                                  .mapping_link = process_mapping_link,
                                                  .pause = process_pause,
                                                  .resume = process_resume,
                                                  .refresh_mappings = process_refresh_mappings,
                                                  .has_died = process_has_died,
                                                  .hold_sleepers = process_hold_sleepers,
                                                  .has_woken = process_has_woken,
                                                  .glimpse = process_glimpse,
                                                  .forget_memory = process_forget_memory,
                                                  .close = process_close};
    struct process *process = target_new(sizeof *process, &backend, paths, warnings);
    struct target *target = &process->target;
    ON_OUT_OF_MEMORY(target_close, target);
    target->facts.name = arena_format(&target->arena, "process %d", pid);
    target->facts.live = true;
    target->facts.pid = pid;
    if (find_process(process, error) && check_access(process, error)) {
        read_mappings(process);
        read_command_line(process);
        if (maps_find_cpu(target, error))
            return target;
    }
    target_close(target);
    return NULL;
}
