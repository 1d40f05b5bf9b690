/*
 * These records are C++ objects that change between releases. Each is found by something that it is
 * known to hold, and only neighbours of that are read, so an unknown layout gives no answer.
 */
#include "openj9/code/compiler_queue.h"

#include "base/limits.h"
#include "openj9/code/jit.h"

enum {
    /* TR::CompilationInfo, in bytes before its pointer to the J9JITConfig. */
    RUNTIME_THREADS = 40,
    RUNTIME_QUEUE = 24,
    /* TR_MethodToBeCompiled starts with its link and the method's details. */
    ENTRY_NEXT = 0,
    ENTRY_DETAILS = 8,
    ENTRY_METHOD = 24,
    /* The rest is in bytes after its pointer to those details. */
    ENTRY_NAME = 32,
    ENTRY_PLAN = 64,
    PLAN_HOTNESS = 8,

    RUNTIME_WORDS = 64,
    ENTRY_WORDS = 16,
    THREAD_WORDS = 512,
    MAX_COMPILER_THREADS = 1024,
};

/* The address of the first of a record's words that holds the value, or 0. */
static addr_t find_word(struct j9 *j9, addr_t record, uint64_t words, addr_t value)
{
    for (uint64_t i = 0; record && value && i < words; i++)
        if (j9_word(j9, record, i * WORD_SIZE) == value)
            return record + i * WORD_SIZE;
    return 0;
}

/* An entry proves itself by pointing into itself, and by the name of its lock. */
static bool read_entry(struct j9 *j9, addr_t entry, addr_t *method, const char **tier)
{
    static const char prefix[] = "JIT-QueueSlotMonitor-";
    char name[sizeof prefix - 1];
    addr_t details = find_word(j9, entry, ENTRY_WORDS, entry + ENTRY_DETAILS);
    if (!details || !target_read(j9->vm.target, details + ENTRY_NAME, name, sizeof name) ||
        memcmp(name, prefix, sizeof name) != 0)
        return false;
    struct reader reader = j9_reader(j9);
    uint32_t hotness = read_u32(&reader, j9_word(j9, details, ENTRY_PLAN) + PLAN_HOTNESS);
    *method = j9_word(j9, entry, ENTRY_METHOD);
    *tier = reader.failed ? NULL : jit_tier_name(hotness);
    return true;
}

struct runtime {
    address_list threads; /* the compiler's own record of each; none when the layout is unknown */
    addr_t queue;         /* where the first entry's address is */
};

static struct runtime read_runtime(struct j9 *j9)
{
    addr_t config = j9_word(j9, j9->java_vm, j9->layout.vm_jit);
    addr_t address = j9_word(j9, config, j9->layout.jit_runtime);
    addr_t known = find_word(j9, address, RUNTIME_WORDS, config);
    if (!known)
        return (struct runtime){0};
    struct runtime runtime = {.queue = known - RUNTIME_QUEUE};
    addr_t array = j9_word(j9, known - RUNTIME_THREADS, 0);
    /* Each thread's record begins with its virtual table and a pointer back. */
    for (uint64_t i = 0; i < MAX_COMPILER_THREADS; i++) {
        addr_t record = j9_word(j9, array, i * WORD_SIZE);
        if (j9_word(j9, record, WORD_SIZE) != address)
            break;
        LIST_ADD(&j9->vm.arena, &runtime.threads, record);
    }
    return runtime;
}

const char *j9_tier_in_progress(struct j9 *j9, addr_t thread, const struct j9_method *method)
{
    struct runtime runtime = read_runtime(j9);
    LIST_EACH (record, &runtime.threads) {
        addr_t end = find_word(j9, *record, THREAD_WORDS, thread), wanted;
        const char *tier;
        for (addr_t at = *record; at < end; at += WORD_SIZE)
            if (read_entry(j9, j9_word(j9, at, 0), &wanted, &tier) &&
                wanted == method->java.address)
                return tier;
    }
    return NULL;
}

static void add_thread(struct j9 *j9, addr_t thread, struct compiler_state *state)
{
    struct reader reader = j9_reader(j9);
    addr_t method = read_pointer(&reader, thread + j9->layout.thread_compiling);
    if (j9->layout.thread_compiling == ABSENT || reader.failed ||
        (method && !j9_method_at(j9, method)))
        warn_partial(j9->vm.warnings, "what a compiler thread is compiling cannot be read");
    else
        LIST_ADD(&j9->vm.arena, &state->threads, thread);
}

/* A thread and its record in the compiler are tied by the OS thread, which comes just before. */
static void add_threads(struct j9 *j9, const struct runtime *runtime, struct compiler_state *state)
{
    SCRATCH_ARENA(scratch);
    vm_thread_list threads = {0};
    struct map by_address = {0};
    j9->vm.ops->stacks.threads(&j9->vm, &threads);
    LIST_EACH (thread, &threads)
        map_put(&scratch, &by_address, thread->address, thread);
    LIST_EACH (record, &runtime->threads) {
        for (uint64_t at = WORD_SIZE; at < (uint64_t)THREAD_WORDS * WORD_SIZE; at += WORD_SIZE) {
            addr_t thread = j9_word(j9, *record, at);
            if (map_get(&by_address, thread) &&
                j9_word(j9, thread, j9->layout.thread_os) == j9_word(j9, *record, at - WORD_SIZE)) {
                add_thread(j9, thread, state);
                break;
            }
        }
    }
}

void j9_read_queue(struct j9 *j9, struct compiler_state *state)
{
    struct runtime runtime = read_runtime(j9);
    if (!runtime.threads.count) {
        warn_partial(j9->vm.warnings, "the compiler's queue cannot be found in this OpenJ9");
        return;
    }
    add_threads(j9, &runtime, state);
    SCRATCH_ARENA(scratch);
    struct map seen = {0};
    struct compile_queue queue = {.name = "main"};
    struct reader reader = j9_reader(j9);
    for (addr_t entry = read_pointer(&reader, runtime.queue); entry;
         entry = read_pointer(&reader, entry + ENTRY_NEXT)) {
        addr_t address;
        const char *tier;
        const struct j9_method *method =
            read_entry(j9, entry, &address, &tier) ? j9_method_at(j9, address) : NULL;
        if (!method || map_get(&seen, entry) || seen.count == MAX_QUEUED) {
            reader_fail(&reader, entry);
            break;
        }
        map_put(&scratch, &seen, entry, j9);
        LIST_ADD(&j9->vm.arena, &queue.tasks, j9_compilation(method, tier));
    }
    if (reader.failed)
        warn_partial(j9->vm.warnings, "the compiler's queue breaks off at " ADDR_FORMAT,
                     reader.failed_at);
    LIST_ADD(&j9->vm.arena, &state->queues, queue);
}
