#include "target/activity.h"

#include "target/backend.h"
#include "target/live/sleep.h"
#include "target/live/sockets.h"

#include <limits.h>
#include <unistd.h>

struct system_call target_system_call(struct target *target, const struct os_thread *thread)
{
    const struct cpu *cpu = target->facts.cpu;
    if (thread->call.known || thread->left_asleep)
        return thread->call;
    if (thread->general_set)
        return cpu->find_system_call(target_memory_access(target), thread->general_set);
    if (target->facts.in_debugger)
        return call_of_stopped(thread->tid, register_get(&thread->registers, cpu->sp));
    return thread->call;
}

bool target_cpu_time(const struct target *target, const struct os_thread *thread,
                     uint64_t *microseconds)
{
    if (target->facts.live)
        return !target->facts.in_debugger && cpu_microseconds(thread->tid, microseconds);
    *microseconds = thread->cpu_microseconds;
    return thread->has_cpu_time;
}

int target_call_descriptor(struct target *target, const struct system_call *call)
{
    enum call_kind kind = system_call_type(target->facts.cpu->call_numbering, call->number).kind;
    if (!call->known || call->lost_first)
        return -1;
    if (kind == CALL_ON_DESCRIPTOR)
        return (int)call->arguments[0];
    /* No other call that is restarted has a 1 for its second argument. */
    bool polls_one = (kind == CALL_POLL || kind == CALL_RESTARTED) && call->arguments[1] == 1;
    int32_t descriptor;
    return polls_one && target_read(target, call->arguments[0], &descriptor, sizeof descriptor)
               ? descriptor
               : -1;
}

const char *target_descriptor(const struct target *target, struct arena *arena,
                              const struct os_thread *thread, int descriptor)
{
    if (!target->facts.live || target->facts.in_debugger)
        return thread->descriptor;
    char file[PATH_MAX];
    const char *link = arena_format(arena, "/proc/%d/fd/%d", thread->tid, descriptor);
    ssize_t length = readlink(link, file, sizeof file);
    return length > 0 ? arena_substring(arena, file, (size_t)length) : NULL;
}

void target_note_activity(struct target *target, const struct map *sockets)
{
    LIST_EACH (thread, &target->facts.threads) {
        thread->call = target_system_call(target, thread);
        thread->has_cpu_time = target_cpu_time(target, thread, &thread->cpu_microseconds);
        int descriptor = target_call_descriptor(target, &thread->call);
        const char *link =
            descriptor >= 0 ? target_descriptor(target, &target->arena, thread, descriptor) : NULL;
        if (link)
            thread->descriptor = arena_string(&target->arena, socket_text(sockets, link));
    }
}

void redact_activity(const struct cpu *cpu, struct os_thread *thread)
{
    uint64_t *arguments = thread->call.arguments;
    enum call_kind kind = system_call_type(cpu->call_numbering, thread->call.number).kind;
    bool polls_one = (kind == CALL_POLL || kind == CALL_RESTARTED) && arguments[1] == 1;
    size_t kept = kind == CALL_FUTEX ? KEPT_ARGUMENTS : polls_one ? 2 : kind == CALL_ON_DESCRIPTOR;
    memset(arguments + kept, 0, (KEPT_ARGUMENTS - kept) * sizeof *arguments);
    thread->descriptor = NULL;
}
