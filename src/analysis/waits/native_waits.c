/* glibc's locks, by the futex call that a waiter sleeps in. Their layouts are part of its ABI. */
#include "analysis/waits/native_waits.h"

#include "analysis/stack/java_threads.h"
#include "analysis/waits/io.h"
#include "base/text.h"
#include "target/activity.h"
#include "target/reader.h"
#include "target/redaction.h"

#include <linux/futex.h>

enum {
    CONTENDED = 2, /* a plain lock's word, while anyone sleeps on it */
    MUTEX_OWNER = 8,
    MUTEX_USERS = 12,
    MUTEX_KIND = 16,
    MUTEX_KIND_BITS = 0x3f3,
    STREAM_OWNER = 8,
    RWLOCK_WRITER = 24,
    RWLOCK_FUTEXES = 8, /* there are two */
    LIBRARY_FRAMES = 5,
    LOCK_PI2 = 13,
    HIGHEST_TID = 1 << 22,
};

static const struct cache_key known_exports;

struct futex_call {
    addr_t address;
    unsigned operation;
    uint32_t value;
    bool timed, shared;
};

static addr_t cached_export(struct vm *vm, struct module *module, const char *name)
{
    struct map *exports = vm_cache(vm, &known_exports);
    uint64_t key = hash_text(module->range.start, name);
    const addr_t *known = map_get(exports, key);
    if (!known) {
        addr_t address = module_export(vm->native, module, name);
        map_put(&vm->arena, exports, key, known = arena_copy(&vm->arena, &address, sizeof address));
    }
    return *known;
}

/* By exports and unwind data, which even a stripped library has. */
static bool is_in_function(struct vm *vm, const struct thread *thread, const char *name)
{
    for (size_t i = 0; i < min_u64(thread->frames.count, LIBRARY_FRAMES); i++) {
        addr_t pc = frame_lookup_pc(&thread->frames.items[i]);
        struct module *module = native_module_at(vm->native, pc);
        struct range function;
        if (module && (starts_with(module->name, "libc") || starts_with(module->name, "libpthr")) &&
            native_function_at(vm->native, pc, &function) &&
            function.start == cached_export(vm, module, name))
            return true;
    }
    return false;
}

/* False if no thread has that tid. */
static bool set_native_holder(struct vm *vm, struct wait *wait, int tid)
{
    const struct vm_thread *record = vm_thread_by_tid(vm, tid);
    if (record && record->object) {
        set_holder(vm, wait, record->mounted ?: record->object);
        return true;
    }
    LIST_EACH (os, &target_facts(vm->target)->threads) {
        if (os->inner_tid != tid)
            continue;
        wait->native_holder = os;
        wait->holder_name = os->name ? arena_string(&vm->arena, os->name)
                                     : arena_format(&vm->arena, "tid %d", os->tid);
        return true;
    }
    return false;
}

/* A core that was taken from outside a container has other tids than the process knew. */
static bool knows_all_tids(struct vm *vm)
{
    LIST_EACH (os, &target_facts(vm->target)->threads)
        if (vm_thread_by_tid(vm, os->inner_tid))
            return !vm->forked_dump;
    return false;
}

static struct wait lock_wait(struct vm *vm, const char *what, addr_t address, bool timed)
{
    const struct module *module = native_module_at(vm->native, address);
    bool of_loader = module && starts_with(module->name, "ld-");
    const char *subject = arena_format(
        &vm->arena, "the %s%s at " ADDR_FORMAT "%s%s", of_loader ? "dynamic loader's " : "", what,
        address, module && !of_loader ? " in " : "", module && !of_loader ? module->name : "");
    return (struct wait){
        .kind = WAIT_NATIVE_MUTEX, .object = address, .subject = subject, .timed = timed};
}

static const struct os_thread *stream_holder(struct vm *vm, addr_t lock)
{
    addr_t pthread = target_preview_word(vm->target, lock + STREAM_OWNER);
    LIST_EACH (os, &target_facts(vm->target)->threads)
        if (is_thread_pointer_of(vm->cpu, os->thread_pointer, pthread) &&
            target_confirm(vm->target, lock + STREAM_OWNER, WORD_SIZE))
            return os;
    return NULL;
}

/* The library's own locks, such as malloc's, have the same word and record no owner. */
static struct wait mutex_wait(struct vm *vm, const struct thread *thread, struct futex_call call)
{
    struct reader reader = reader_of(vm->target);
    if (!read_u32(&reader, call.address) && !reader.failed)
        return (struct wait){0};
    const struct os_thread *of_stream = stream_holder(vm, call.address);
    int owner = of_stream ? of_stream->inner_tid : read_i32(&reader, call.address + MUTEX_OWNER);
    bool is_mutex = !of_stream && owner > 0 && owner <= HIGHEST_TID &&
                    read_i32(&reader, call.address + MUTEX_USERS) > 0 &&
                    !(read_u32(&reader, call.address + MUTEX_KIND) & ~(uint32_t)MUTEX_KIND_BITS) &&
                    !reader.failed;
    struct wait wait = lock_wait(vm,
                                 is_mutex    ? "mutex"
                                 : of_stream ? "stream's lock"
                                             : "lock",
                                 call.address, call.timed);
    if ((is_mutex || of_stream) && set_native_holder(vm, &wait, owner))
        return wait;
    bool in_lock = is_in_function(vm, thread, "pthread_mutex_lock");
    wait.holder_ended = is_mutex && in_lock && !call.shared && knows_all_tids(vm);
    if (wait.holder_ended)
        wait.holder_name = arena_format(&vm->arena, "tid %d", owner);
    /* A mutex with no owner on record is changing hands. */
    wait.holder_unknown = !wait.holder_ended && (owner || !in_lock || reader.failed);
    return wait;
}

static struct wait rwlock_wait(struct vm *vm, struct futex_call call)
{
    addr_t lock = call.address % WORD_SIZE || call.value <= CONTENDED + 1
                      ? (call.address - RWLOCK_FUTEXES) / WORD_SIZE * WORD_SIZE
                      : call.address;
    struct reader reader = reader_of(vm->target);
    struct wait wait = lock_wait(vm, "read-write lock", lock, call.timed);
    wait.holder_unknown = !set_native_holder(vm, &wait, read_i32(&reader, lock + RWLOCK_WRITER));
    return wait;
}

static bool is_mutex_call(struct vm *vm, const struct thread *thread, struct futex_call call)
{
    if (call.address % WORD_SIZE)
        return false;
    if (call.operation == FUTEX_LOCK_PI || call.operation == LOCK_PI2)
        return true;
    if (call.operation == FUTEX_WAIT)
        return call.value == CONTENDED || (call.value & FUTEX_WAITERS && call.shared &&
                                           !is_in_function(vm, thread, "syscall"));
    return call.value == CONTENDED && (is_in_function(vm, thread, "pthread_mutex_timedlock") ||
                                       is_in_function(vm, thread, "pthread_mutex_clocklock"));
}

/* The kernel clears a word of the thread's record, which has its tid, as the thread ends. */
static bool find_join(struct vm *vm, struct futex_call call, struct wait *wait)
{
    enum { RECORD_SIZE = 4096 };
    LIST_EACH (os, &target_facts(vm->target)->threads) {
        addr_t near = os->thread_pointer - RECORD_SIZE;
        if (call.value != (uint32_t)os->inner_tid || call.address - near > 2 * RECORD_SIZE)
            continue;
        *wait = (struct wait){.kind = WAIT_JOIN, .object = call.address, .timed = call.timed};
        return set_native_holder(vm, wait, os->inner_tid);
    }
    return false;
}

static struct wait futex_wait(struct vm *vm, const struct thread *thread, const uint64_t *arguments,
                              bool in_native_method)
{
    struct futex_call call = {.address = arguments[0],
                              .operation = (unsigned)arguments[1] & FUTEX_CMD_MASK,
                              .value = (uint32_t)arguments[2],
                              .timed = arguments[3],
                              .shared = !(arguments[1] & FUTEX_PRIVATE_FLAG)};
    struct wait wait;
    if (is_mutex_call(vm, thread, call))
        return mutex_wait(vm, thread, call);
    if (call.operation != FUTEX_WAIT && call.operation != FUTEX_WAIT_BITSET)
        return (struct wait){0};
    if (call.value && call.shared && find_join(vm, call, &wait))
        return wait;
    if (call.value && (is_in_function(vm, thread, "pthread_rwlock_rdlock") ||
                       is_in_function(vm, thread, "pthread_rwlock_wrlock")))
        return rwlock_wait(vm, call);
    if (!in_native_method)
        return (struct wait){0};
    return (struct wait){
        .kind = WAIT_PARK,
        .object = call.address,
        .timed = call.timed,
        .subject = arena_format(&vm->arena, "a native condition or semaphore near " ADDR_FORMAT,
                                call.address)};
}

/* After a stop, the kernel goes on with a timed call under another name. */
static struct call_type restarted_call(struct vm *vm, const struct thread *thread,
                                       const struct system_call *call)
{
    if (is_in_function(vm, thread, "poll"))
        return (struct call_type){"poll", CALL_POLL};
    if (is_in_function(vm, thread, "clock_nanosleep") || is_in_function(vm, thread, "nanosleep"))
        return (struct call_type){"nanosleep", CALL_SLEEP};
    bool is_futex = call->arguments[1] <= (FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME | LOCK_PI2);
    return (struct call_type){"futex", is_futex ? CALL_FUTEX : CALL_OTHER};
}

struct wait native_wait(struct vm *vm, const struct thread *thread, bool in_native_method)
{
    struct system_call call = thread->os_thread ? target_system_call(vm->target, thread->os_thread)
                                                : (struct system_call){0};
    if (!call.known)
        return (struct wait){0};
    struct call_type type = system_call_type(vm->cpu->call_numbering, call.number);
    if (type.kind == CALL_RESTARTED)
        type = restarted_call(vm, thread, &call);
    switch (type.kind) {
    case CALL_FUTEX:
        return call.lost_first ? (struct wait){0}
                               : futex_wait(vm, thread, call.arguments, in_native_method);
    case CALL_ON_DESCRIPTOR:
    case CALL_POLL:
    case CALL_ON_SEVERAL:
        return io_wait(vm, thread, type.name, target_call_descriptor(vm->target, &call));
    case CALL_FOR_CHILD:
        return io_wait(vm, thread, "the end of a child process", -1);
    case CALL_SLEEP:
        return (struct wait){.kind = in_native_method ? WAIT_SLEEP : WAIT_NONE, .timed = true};
    default:
        return (struct wait){0};
    }
}

bool can_see_native_wait(struct vm *vm, const struct thread *thread)
{
    /* Those that are left asleep are never in a futex. */
    const struct os_thread *os = thread->os_thread;
    if (os && (os->left_asleep || target_system_call(vm->target, os).known))
        return true;
    if (!thread->java)
        return false;
    return !thread->vm_thread->address || is_carrying(thread) ||
           vm->ops->progress.thread(vm, thread->vm_thread->address, NULL).place != PLACE_NATIVE;
}
