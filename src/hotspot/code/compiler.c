#include "hotspot/code/compiler.h"

#include "base/limits.h"
#include "base/text.h"
#include "hotspot/flags.h"
#include "hotspot/metadata/methods.h"
#include "hotspot/stack/threads.h"

#include <fnmatch.h>

enum { HIGHEST_C1_LEVEL = 3, HIGHEST_LEVEL = 4 };

const char *tier_name(struct hotspot *hs, uint64_t level)
{
    if (level <= HIGHEST_C1_LEVEL)
        return "C1";
    return flag_or(hs, "UseJVMCICompiler", false) ? "JVMCI" : "C2";
}

static bool read_task(struct hotspot *hs, addr_t task, struct vm_compilation *compilation)
{
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    uint64_t level = read_field(&reader, task, layout->task_level);
    *compilation = (struct vm_compilation){
        .method = hotspot_method_at(&hs->vm, read_field(&reader, task, layout->task_method)),
        .tier = tier_name(hs, level),
        .osr_bci = (int32_t)read_field(&reader, task, layout->task_osr_bci),
        .level = (int)level,
        .id = (uint32_t)read_field(&reader, task, layout->task_id)};
    return compilation->method && level <= HIGHEST_LEVEL && !reader.failed;
}

/* "C1", "C2" or "JVMCI"; NULL for what is no queue. */
static const char *queue_name(struct hotspot *hs, addr_t queue)
{
    static const char *const compilers[] = {"C1", "C2", "JVMCI"};
    struct reader reader = hotspot_reader(hs);
    const char *name = read_c_string(&reader, &hs->vm.arena,
                                     read_field(&reader, queue, hs->layout.compiler.queue_name));
    for (size_t i = 0; i < COUNT_OF(compilers); i++)
        if (starts_with(name, compilers[i]) && ends_with(name, "ueue"))
            return compilers[i];
    return NULL;
}

static bool is_named_as_compiler(const struct vm_thread *thread)
{
    return thread->name && (fnmatch("C[12] CompilerThread*", thread->name, 0) == 0 ||
                            fnmatch("JVMCI* CompilerThread*", thread->name, 0) == 0);
}

/* 0 for any other thread. Those end before this field, where a dead thread's may linger. */
static addr_t queue_of(struct hotspot *hs, const struct vm_thread *thread)
{
    if (thread->name && !is_named_as_compiler(thread))
        return 0;
    struct reader reader = hotspot_reader(hs);
    addr_t queue = read_field(&reader, thread->address, hs->layout.compiler.thread_queue);
    return queue_name(hs, queue) ? queue : 0;
}

enum work { WORK_NONE, WORK_FOUND, WORK_UNREADABLE };

static enum work read_work(struct hotspot *hs, const struct vm_thread *thread,
                           struct vm_compilation *compilation)
{
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    /* C1 and C2 keep a compilation's environment on their thread's stack. JVMCI has none. */
    addr_t env = read_field(&reader, thread->address, layout->compiler_thread_env), task = 0;
    if (range_holds(thread->stack, env))
        task = read_field(&reader, env, layout->env_task);
    /* The environment may be half built, or half gone. */
    if (task && read_task(hs, task, compilation))
        return WORK_FOUND;
    if (!queue_of(hs, thread))
        return WORK_NONE;
    task = read_field(&reader, thread->address, layout->compiler.thread_task);
    if (task)
        return read_task(hs, task, compilation) ? WORK_FOUND : WORK_UNREADABLE;
    return reader.failed ? WORK_UNREADABLE : WORK_NONE;
}

bool hotspot_compiling(struct vm *vm, const struct vm_thread *thread,
                       struct vm_compilation *compilation)
{
    return read_work(hotspot_of(vm), thread, compilation) == WORK_FOUND;
}

static struct compile_queue read_queue(struct hotspot *hs, addr_t address)
{
    const struct layout *layout = &hs->layout;
    SCRATCH_ARENA(scratch);
    struct map seen = {0};
    struct reader reader = hotspot_reader(hs);
    struct compile_queue queue = {.name = queue_name(hs, address)};
    uint64_t size = read_field(&reader, address, layout->compiler.queue_size);
    addr_t task = read_field(&reader, address, layout->compiler.queue_first);
    for (; task && !map_get(&seen, task) && seen.count < MAX_QUEUED;
         task = read_field(&reader, task, layout->task_next)) {
        map_put(&scratch, &seen, task, hs);
        struct vm_compilation compilation;
        if (read_task(hs, task, &compilation))
            LIST_ADD(&hs->vm.arena, &queue.tasks, compilation);
    }
    /* The VM may have been stopped between changing the list and changing its size. */
    if (task || reader.failed || queue.tasks.count < seen.count || size > seen.count + 1 ||
        seen.count > size + 1)
        warn_partial(hs->vm.warnings, "the queue of %s cannot be read whole", queue.name);
    return queue;
}

void hotspot_compiler_state(struct vm *vm, struct compiler_state *state)
{
    struct hotspot *hs = hotspot_of(vm);
    if (hs->layout_problem) {
        warn_partial(vm->warnings, "the compilers cannot be read: %s", hs->layout_problem);
        return;
    }
    SCRATCH_ARENA(scratch);
    struct map seen = {0};
    LIST_EACH (thread, java_threads(hs)) {
        addr_t queue = queue_of(hs, thread);
        if (!queue && is_named_as_compiler(thread))
            warn_partial(vm->warnings, "the queue of \"%s\" cannot be found", thread->name);
        if (!queue)
            continue;
        if (read_work(hs, thread, &(struct vm_compilation){0}) == WORK_UNREADABLE)
            warn_partial(vm->warnings, "what thread %d is compiling cannot be read", thread->tid);
        else
            LIST_ADD(&vm->arena, &state->threads, thread->address);
        if (!map_get(&seen, queue))
            LIST_ADD(&vm->arena, &state->queues, read_queue(hs, queue));
        map_put(&scratch, &seen, queue, hs);
    }
    uint64_t enabled;
    /* Where the flag is lost, the threads say so. */
    state->enabled = read_flag(hs, "UseCompiler", &enabled) ? enabled : state->queues.count;
    if (state->enabled && !state->queues.count && !vm->starting)
        warn_partial(vm->warnings, "the compilers' queues cannot be found");
    add_code_spaces(hs, state);
    if (state->enabled)
        add_thresholds(hs, state);
}
