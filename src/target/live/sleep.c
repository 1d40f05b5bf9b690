#include "target/live/sleep.h"

#include "base/procfs.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LINE_SIZE = 256 };

static const uint64_t no_mark = UINT64_MAX;

struct call {
    long number;
    uint64_t arguments[SYSTEM_CALL_ARGUMENTS], sp, pc;
};

static const long restarted_calls[] = {
    NO_SYSTEM_CALL, SYS_futex,    SYS_nanosleep,     SYS_clock_nanosleep, SYS_restart_syscall,
    SYS_ppoll,      SYS_pselect6, SYS_rt_sigsuspend, SYS_wait4,           SYS_waitid,
#ifdef SYS_poll
    SYS_poll,       SYS_select,   SYS_pause,
#endif
};
static const long transfers[] = {SYS_sendto,  SYS_sendmsg,  SYS_sendmmsg, SYS_recvfrom,
                                 SYS_recvmsg, SYS_recvmmsg, SYS_sendfile, SYS_splice};
static const long reads[] = {SYS_read, SYS_readv}, writes[] = {SYS_write, SYS_writev};

static bool is_among(long number, const long *numbers, size_t count)
{
    while (count && numbers[count - 1] != number)
        count--;
    return count;
}

#define IS_AMONG(number, numbers) is_among((number), (numbers), COUNT_OF(numbers))

/* Whether a socket has a timeout, or a transfer has begun, cannot be seen: both are assumed. */
static enum sleep_kind judge(int tid, const struct call *call)
{
    if (IS_AMONG(call->number, restarted_calls))
        return SLEEP_SOUND;
    if (IS_AMONG(call->number, transfers))
        return SLEEP_FRAGILE;
    bool is_read = IS_AMONG(call->number, reads);
    if (is_read || IS_AMONG(call->number, writes)) {
        char path[LINE_SIZE], file[sizeof "socket:"] = "";
        snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, (int)call->arguments[0]);
        if (readlink(path, file, sizeof file - 1) > 0 && file[0] != '/')
            return is_read && starts_with(file, "pipe:") ? SLEEP_SOUND : SLEEP_FRAGILE;
    }
    /* A signal does not end a wait for the disk, or for a lock of the kernel's. */
    char state = proc_thread_state(tid);
    return state == 'S' ? SLEEP_FRAGILE : state == 'R' ? SLEEP_NONE : SLEEP_SOUND;
}

/*
 * Reads /proc/TID/syscall, which has "NUMBER ARGUMENT... SP PC" only while the thread is off its
 * CPU. Gives SLEEP_FRAGILE for any call; judge() then decides whether it really is.
 */
static enum sleep_kind read_call(int tid, struct call *call)
{
    char line[LINE_SIZE], *next;
    if (!proc_read_line(tid, "syscall", line, sizeof line))
        return SLEEP_UNKNOWN;
    call->number = strtol(line, &next, 10);
    if (next == line)
        return SLEEP_NONE;
    for (size_t i = 0; i < SYSTEM_CALL_ARGUMENTS; i++)
        call->arguments[i] = call->number == NO_SYSTEM_CALL ? 0 : strtoull(next, &next, 16);
    call->sp = strtoull(next, &next, 16);
    call->pc = strtoull(next, &next, 16);
    return SLEEP_FRAGILE;
}

static struct system_call kept_call(const struct call *call)
{
    struct system_call kept = {.known = true, .number = call->number};
    memcpy(kept.arguments, call->arguments, sizeof kept.arguments);
    return kept;
}

struct system_call call_of_stopped(int tid, addr_t sp)
{
    struct call call;
    return read_call(tid, &call) == SLEEP_FRAGILE && call.sp == sp ? kept_call(&call)
                                                                   : (struct system_call){0};
}

bool is_running(int tid)
{
    struct call call;
    enum sleep_kind kind = read_call(tid, &call);
    return kind == SLEEP_NONE || (kind == SLEEP_UNKNOWN && proc_thread_state(tid) == 'R');
}

bool can_see_sleep(int tid)
{
    struct call call;
    return read_call(tid, &call) != SLEEP_UNKNOWN;
}

/* "NANOSECONDS_RUN NANOSECONDS_WAITED TURNS", all zero where the kernel does not count. */
static bool read_schedule(int tid, uint64_t *nanoseconds, uint64_t *turns)
{
    char line[LINE_SIZE], *next;
    if (!proc_read_line(tid, "schedstat", line, sizeof line))
        return false;
    *nanoseconds = strtoull(line, &next, 10);
    strtoull(next, &next, 10);
    *turns = strtoull(next, NULL, 10);
    return *turns;
}

bool cpu_microseconds(int tid, uint64_t *microseconds)
{
    uint64_t nanoseconds = 0, turns;
    bool counted = read_schedule(tid, &nanoseconds, &turns);
    *microseconds = nanoseconds / 1000;
    return counted;
}

bool is_often_in_kernel(int tid)
{
    enum { FIELDS_BEFORE_TIMES = 11, USER_SHARE = 4 }; /* counted from the state, after the name */
    /* The file in /proc/TID itself has the times of the whole process. */
    char name[LINE_SIZE], line[2 * LINE_SIZE];
    snprintf(name, sizeof name, "task/%d/stat", tid);
    char *next = proc_read_line(tid, name, line, sizeof line) ? strrchr(line, ')') : NULL;
    for (int i = 0; next && i <= FIELDS_BEFORE_TIMES; i++)
        next = strchr(next + 1, ' ');
    if (!next)
        return false;
    uint64_t user = strtoull(next, &next, 10), system = strtoull(next, NULL, 10);
    return system && system * USER_SHARE >= user;
}

bool writes_in_bulk(int tid)
{
    enum { BULK_BYTES = 64 << 10 };
    SCRATCH_ARENA(scratch);
    const char *counts = proc_read(&scratch, tid, arena_format(&scratch, "task/%d/io", tid), NULL);
    long calls = number_in_status(counts, "syscw");
    return calls > 0 && number_in_status(counts, "wchar") / calls >= BULK_BYTES;
}

uint64_t read_run_mark(int tid)
{
    uint64_t nanoseconds, turns;
    if (read_schedule(tid, &nanoseconds, &turns))
        return nanoseconds + turns;
    /*
     * Without schedstat, use context switches. They are counted when a thread leaves its CPU, so
     * the count is valid only while the thread is off it.
     */
    struct call call;
    if (read_call(tid, &call) != SLEEP_FRAGILE)
        return no_mark;
    SCRATCH_ARENA(scratch);
    const char *status = proc_read(&scratch, tid, "status", NULL);
    return (uint64_t)number_in_status(status, "voluntary_ctxt_switches") +
           (uint64_t)number_in_status(status, "nonvoluntary_ctxt_switches");
}

bool has_run_since(int tid, uint64_t mark)
{
    return mark == no_mark || read_run_mark(tid) != mark;
}

enum sleep_kind look_at_sleep(const struct cpu *cpu, struct os_thread *thread, uint64_t *mark)
{
    int tid = thread->tid;
    struct registers *registers = &thread->registers;
    struct call call, judged;
    enum sleep_kind kind = read_call(tid, &judged);
    if (kind == SLEEP_FRAGILE)
        kind = judge(tid, &judged);
    if (kind != SLEEP_FRAGILE)
        return kind;
    /* Take the mark first and read the call again, so that any later run changes the mark. */
    uint64_t before = read_run_mark(tid);
    if (read_call(tid, &call) != SLEEP_FRAGILE || call.number != judged.number)
        return SLEEP_NONE;
    *mark = before;
    thread->call = kept_call(&call);
    registers->known = 0;
    for (size_t i = 0; i < SYSTEM_CALL_ARGUMENTS; i++)
        register_set(registers, cpu->system_call_arguments[i], call.arguments[i]);
    register_set(registers, cpu->sp, call.sp);
    register_set(registers, cpu->pc, call.pc);
    return kind;
}
