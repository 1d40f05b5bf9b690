/*
 * A stop cuts a blocking write short, and a running thread may be in one. So a thread in native
 * code that may be doing I/O is not stopped: its Java frames stand still meanwhile, and are read
 * alone.
 */
#include "analysis/profile/sampler.h"

#include "base/text.h"
#include "target/live/sleep.h"

enum { SOCKET_FRAMES = 4 };

struct attempt {
    struct vm *vm;
    struct sampled_thread *thread;
    struct sample *sample;
    bool has_sample;
};

static struct thread walk(struct vm *vm, const struct sampled_thread *sampled,
                          const struct os_thread *os)
{
    struct vm_thread *record = ARENA_NEW(&vm->arena, struct vm_thread);
    bool is_java = sampled->record && vm->ops->stacks.thread_at(vm, sampled->record, record) &&
                   record->tid == os->inner_tid;
    return collect_thread(vm, &(vm_thread_list){record, is_java, 1}, os);
}

static bool is_in_native(struct vm *vm, addr_t record)
{
    return vm->ops->progress.thread(vm, record, NULL).place == PLACE_NATIVE;
}

/* The JDK's natives that compute, such as those of zip, are no I/O. */
static bool is_in_jdk_io(const struct thread *thread)
{
    static const char *const packages[] = {"sun.nio.", "java.net.", "java.io.",
                                           "jdk.internal.foreign."};
    const struct frame *frame = innermost_java_frame(&thread->frames);
    for (size_t i = 0; frame && i < COUNT_OF(packages); i++)
        if (starts_with(frame->method->holder->name, packages[i]))
            return true;
    return !frame;
}

/* A stop does a write to a file no harm. */
static bool is_in_socket_write(const struct thread *thread)
{
    return find_java_frame(thread, "sun.nio.ch.SocketDispatcher", "write", SOCKET_FRAMES) ||
           find_java_frame(thread, "java.net.SocketOutputStream", "socketWrite", SOCKET_FRAMES);
}

static bool may_stop(void *context)
{
    struct attempt *attempt = context;
    struct sampled_thread *thread = attempt->thread;
    struct vm *vm = attempt->vm;
    /* Between this look and the stop, one that writes all the time may begin its next write. */
    if (thread->record && !is_in_native(vm, thread->record))
        return !thread->writes_to_socket || !writes_in_bulk(thread->os.tid);
    if (thread->record) {
        struct os_thread *os = arena_copy(&vm->arena, &thread->os, sizeof *os);
        attempt->sample->thread = walk(vm, thread, os);
        attempt->has_sample = true;
        thread->writes_to_socket |= is_in_socket_write(&attempt->sample->thread);
        if (is_in_jdk_io(&attempt->sample->thread))
            return false;
    }
    struct os_thread asleep = thread->os;
    uint64_t mark;
    enum sleep_kind kind = look_at_sleep(vm->cpu, &asleep, &mark);
    thread->may_write |= kind == SLEEP_FRAGILE;
    return kind == SLEEP_SOUND ||
           (kind == SLEEP_NONE && (thread->is_vms_own || !thread->may_write));
}

static void find_memory(void *context, UNUSED const struct os_thread *os, struct arena *arena,
                        range_list *ranges)
{
    const struct attempt *attempt = context;
    if (attempt->thread->record)
        attempt->vm->ops->stacks.thread_memory(attempt->vm, attempt->thread->record, arena, ranges);
}

static bool has_same_frames(const struct thread *a, const struct thread *b)
{
    for (size_t i = 0; i < min_u64(a->frames.count, b->frames.count); i++)
        if (a->frames.items[i].method != b->frames.items[i].method ||
            a->frames.items[i].bci != b->frames.items[i].bci)
            return false;
    return a->frames.count == b->frames.count;
}

/* It may have returned to Java in the middle of the walk, which a second one shows. */
static void confirm(const struct attempt *attempt)
{
    struct vm *vm = attempt->vm;
    struct thread *first = &attempt->sample->thread;
    struct thread second = walk(vm, attempt->thread, first->os_thread);
    if (!has_same_frames(first, &second))
        first->frames.count = 0;
}

/* The look before a stop takes time, which would go to whatever follows a short native call. */
static bool has_returned(const struct thread *looked_at, const struct thread *stopped)
{
    const struct frame *before = innermost_java_frame(&looked_at->frames),
                       *after = innermost_java_frame(&stopped->frames);
    return before && before->kind == FRAME_NATIVE_METHOD && after &&
           after->method != before->method;
}

enum glimpse_result take_sample(struct vm *vm, struct sampled_thread *thread, struct sample *sample,
                                struct error *error)
{
    *sample = (struct sample){0};
    struct attempt attempt = {vm, thread, sample, false};
    struct glimpse glimpse = {thread->os, &attempt, may_stop, find_memory};
    enum glimpse_result result = target_glimpse(vm->target, &glimpse, error);
    if (result == GLIMPSE_DECLINED && attempt.has_sample)
        confirm(&attempt);
    if (result != GLIMPSE_TAKEN)
        return result == GLIMPSE_DECLINED ? GLIMPSE_TAKEN : result;
    struct thread stopped =
        walk(vm, thread, arena_copy(&vm->arena, &glimpse.thread, sizeof glimpse.thread));
    if (!attempt.has_sample || !has_returned(&sample->thread, &stopped))
        *sample = (struct sample){stopped, .stopped = true};
    return result;
}
