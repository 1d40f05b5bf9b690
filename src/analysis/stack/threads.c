#include "analysis/stack/threads.h"

#include "analysis/stack/java_threads.h"
#include "analysis/stack/unwind.h"
#include "analysis/stack/virtual_threads.h"
#include "base/text.h"
#include "vm/objects.h"

/* So many unmounted threads take less memory and time than reading them apart would. */
enum { FEW_UNMOUNTED = 256 };

struct collector {
    struct vm *vm;
    struct arena *scratch;
    frame_list frames; /* used again for each thread */
    thread_list threads;
    struct map by_pointer, by_tid; /* the kernel's threads */
    struct map listed;             /* those, and the objects of virtual threads, already added */
    struct thread_choice choice;
};

static bool is_wanted(const struct collector *in, const struct thread *thread)
{
    return !in->choice.wanted || in->choice.wanted(thread, in->choice.context);
}

/* Why a thread may have been running while the others stood still, or NULL. */
static const char *why_running(const struct collector *in, const struct thread *thread)
{
    const struct os_thread *os = thread->os_thread;
    if (os)
        return os->woke ? os->no_registers_because : NULL;
    return target_facts(in->vm->target)->left_sleepers && thread->tid
               ? "it started or ended during the pause"
               : NULL;
}

static void walk_thread(struct collector *in, struct thread *thread)
{
    struct vm *vm = in->vm;
    const char *running = why_running(in, thread);
    if (running) {
        thread->stopped_because =
            arena_format(&vm->arena, "its frames cannot be read: %s", running);
        return;
    }
    struct walk walk = {.cpu = vm->cpu,
                        .arena = &vm->arena,
                        .scratch = in->scratch,
                        .thread = thread->vm_thread,
                        .frames = in->frames,
                        .interrupted = true};
    walk.frames.count = 0;
    const struct os_thread *os = thread->os_thread;
    bool left_out_of_dump = !os && thread->tid && vm->forked_dump;
    if (os && !os->no_registers_because)
        walk.registers = os->registers;
    else if (os)
        walk_incomplete(&walk, "its innermost frames are missing: %s", os->no_registers_because);
    else if (thread->tid && !left_out_of_dump)
        walk_incomplete(&walk,
                        "its innermost frames are missing: the target has no registers for it");
    unwind(vm, &walk);
    /* Those in the heap were not copied with its stack. */
    if (os && thread->vm_thread && thread->vm_thread->mounted && target_thread_woke(vm->target, os))
        walk_incomplete(&walk, "it woke during the pause, so its virtual thread's name and outer "
                               "frames may be newer than the rest");
    thread->lacks_only_native_frames = left_out_of_dump && !walk.stopped_because;
    if (thread->lacks_only_native_frames)
        walk_incomplete(&walk, "its innermost native frames are missing: the JVM's own dumps "
                               "have the registers of one thread only");
    in->frames = walk.frames;
    size_t count = walk.frames.count;
    thread->frames = (frame_list){
        arena_copy(&vm->arena, walk.frames.items, count * sizeof(struct frame)), count, count};
    thread->stopped_because = walk.stopped_because;
}

static struct thread unmounted_thread(struct vm *vm, addr_t object)
{
    struct vm_thread *record = ARENA_NEW(&vm->arena, struct vm_thread);
    *record = (struct vm_thread){.object = object,
                                 .name = java_thread_name(vm, object),
                                 .state = virtual_thread_state(vm, object)};
    if (vm->ops->stacks.unmounted_monitor)
        vm->ops->stacks.unmounted_monitor(vm, record);
    return (struct thread){.name = record->name,
                           .state = record->state,
                           .java = true,
                           .is_virtual = true,
                           .object = object,
                           .entering = record->entering,
                           .waiting_on = record->waiting_on,
                           .monitor_unreadable = record->monitor_unreadable,
                           .vm_thread = record};
}

static void add_unmounted(struct collector *in, struct thread thread)
{
    struct vm *vm = in->vm;
    walk_thread(in, &thread);
    if (!thread.stopped_because &&
        value_reference(object_field(vm, thread.object, "carrierThread")))
        thread.stopped_because =
            "it was being mounted or unmounted, so its carrier may have some of its frames";
    LIST_ADD(&vm->arena, &in->threads, thread);
}

static void add_all_unmounted(struct collector *in)
{
    struct vm *vm = in->vm;
    address_list objects = {0};
    find_virtual_threads(vm, &objects);
    thread_list *deferred = objects.count > FEW_UNMOUNTED ? in->choice.deferred : NULL;
    if (deferred)
        *deferred = (thread_list){.items = ARENA_ARRAY(&vm->arena, struct thread, objects.count),
                                  .capacity = objects.count};
    bool unwalked = objects.count > FEW_UNMOUNTED && in->choice.may_leave_unwalked;
    LIST_EACH (object, &objects) {
        if (map_get(&in->listed, *object))
            continue;
        struct thread thread = deferred && !in->choice.wanted ? (struct thread){.object = *object}
                                                              : unmounted_thread(vm, *object);
        if (!is_wanted(in, &thread))
            continue;
        if (deferred)
            LIST_ADD(&vm->arena, deferred, thread);
        else if (unwalked)
            LIST_ADD(&vm->arena, &in->threads, thread);
        else
            add_unmounted(in, thread);
    }
}

thread_list collect_deferred(struct vm *vm, const struct thread *deferred, size_t count,
                             size_t frames)
{
    SCRATCH_ARENA(scratch);
    struct collector in = {.vm = vm, .scratch = &scratch};
    size_t walked = 0;
    do {
        add_unmounted(&in, unmounted_thread(vm, deferred[in.threads.count].object));
        walked += max_u64(in.threads.items[in.threads.count - 1].frames.count, 1);
    } while (in.threads.count < count && walked < frames);
    return in.threads;
}

size_t count_unmounted(struct vm *vm, const thread_list *listed, bool *whole)
{
    SCRATCH_ARENA(scratch);
    struct map mounted = {0};
    LIST_EACH (thread, listed)
        if (thread->is_virtual)
            map_put(&scratch, &mounted, thread->object, thread);
    size_t count = 0;
    const address_list *all = quietly_find_virtual_threads(vm, whole);
    LIST_EACH (object, all)
        count += !map_get(&mounted, *object);
    return count;
}

const struct thread *with_frames(struct vm *vm, const struct thread *thread)
{
    return is_unwalked(thread) ? collect_deferred(vm, thread, 1, 1).items : thread;
}

static struct thread mounted_on(struct vm *vm, const struct thread *carrier)
{
    struct thread mounted = *carrier;
    mounted.object = carrier->vm_thread->mounted;
    mounted.name = java_thread_name(vm, mounted.object);
    mounted.state = carrier->entering     ? "BLOCKED"
                    : carrier->waiting_on ? carrier->state
                                          : virtual_thread_state(vm, mounted.object);
    mounted.is_virtual = true;
    mounted.tid = 0;
    mounted.carrier = carrier->tid;
    return mounted;
}

/* Moves the innermost frames of a carrier to the virtual thread that they belong to. */
static void add_carrier(struct collector *in, struct thread carrier)
{
    struct vm *vm = in->vm;
    if (!is_wanted(in, &carrier)) {
        struct thread mounted = carrier.vm_thread->mounted ? mounted_on(vm, &carrier) : carrier;
        if (!mounted.is_virtual || !is_wanted(in, &mounted))
            return;
    }
    walk_thread(in, &carrier);
    size_t count = 0;
    while (count < carrier.frames.count && carrier.frames.items[count].in_virtual_thread)
        count++;
    if (!count) {
        LIST_ADD(&vm->arena, &in->threads, carrier);
        return;
    }
    struct thread mounted = mounted_on(vm, &carrier);
    mounted.frames.count = mounted.frames.capacity = count;
    carrier.frames.items += count;
    carrier.frames.capacity = carrier.frames.count -= count;
    if (carrier.entering)
        carrier.state = "WAITING"; /* for the virtual thread, as Java has it */
    carrier.entering = carrier.waiting_on = 0;
    carrier.monitor_unreadable = false;
    map_put(in->scratch, &in->listed, mounted.object, in);
    LIST_ADD(&vm->arena, &in->threads, carrier);
    LIST_ADD(&vm->arena, &in->threads, mounted);
}

static const struct os_thread *thread_of_pthread(const struct collector *in, addr_t pthread)
{
    enum { POINTER_ALIGNMENT = 16 };
    const struct os_thread *os = NULL;
    for (addr_t at = pthread; !os && is_thread_pointer_of(in->vm->cpu, at, pthread);
         at += POINTER_ALIGNMENT)
        os = map_get(&in->by_pointer, at);
    return os;
}

/* By thread pointer first: a core that was taken from outside a container has other tids. */
static const struct os_thread *claim_os_thread(struct collector *in, const struct vm_thread *record)
{
    const struct os_thread *os = thread_of_pthread(in, record->thread_pointer);
    if (!os && record->tid)
        os = map_get(&in->by_tid, (uint64_t)record->tid);
    if (!os || map_get(&in->listed, (uintptr_t)os))
        return NULL;
    map_put(in->scratch, &in->listed, (uintptr_t)os, in);
    return os;
}

static struct thread java_thread(struct collector *in, const struct vm_thread *record,
                                 const struct os_thread *os)
{
    return (struct thread){.name = record->name ? record->name : "(unnamed)",
                           .tid = os && !in->vm->forked_dump ? os->tid : record->tid,
                           .state = record->state,
                           .java = true,
                           .object = record->object,
                           .entering = record->entering,
                           .waiting_on = record->waiting_on,
                           .monitor_unreadable = record->monitor_unreadable,
                           .vm_thread = record,
                           .os_thread = os};
}

static struct thread native_thread(struct collector *in, const struct os_thread *os)
{
    struct vm *vm = in->vm;
    struct thread thread = {.tid = os->tid, .os_thread = os};
    walk_thread(in, &thread);
    if (vm->ops->stacks.name_os_thread)
        thread.name = vm->ops->stacks.name_os_thread(vm, os, &thread.frames);
    if (!thread.name)
        thread.name = os->name ? arena_string(&vm->arena, os->name) : "(native)";
    return thread;
}

thread_list collect_threads(struct vm *vm, bool unmounted)
{
    return collect_some_threads(vm, (struct thread_choice){.unmounted = unmounted});
}

thread_list collect_some_threads(struct vm *vm, struct thread_choice choice)
{
    SCRATCH_ARENA(scratch);
    struct collector in = {.vm = vm, .scratch = &scratch, .choice = choice};
    const os_thread_list *os_threads = &target_facts(vm->target)->threads;
    LIST_EACH (os, os_threads) {
        map_put(&scratch, &in.by_pointer, os->thread_pointer, os);
        map_put(&scratch, &in.by_tid, (uint64_t)os->inner_tid, os);
    }
    vm_thread_list records = {0};
    vm->ops->stacks.threads(vm, &records);
    LIST_EACH (record, &records)
        add_carrier(&in, java_thread(&in, record, claim_os_thread(&in, record)));
    if (choice.unmounted)
        add_all_unmounted(&in);
    LIST_EACH (os, os_threads) {
        if (map_get(&in.listed, (uintptr_t)os))
            continue;
        struct thread thread = native_thread(&in, os);
        LIST_ADD(&vm->arena, &in.threads, thread);
    }
    return in.threads;
}

struct thread collect_thread(struct vm *vm, const vm_thread_list *records,
                             const struct os_thread *os)
{
    SCRATCH_ARENA(scratch);
    struct collector in = {.vm = vm, .scratch = &scratch};
    const struct vm_thread *own = NULL;
    LIST_EACH (record, records) {
        bool is_certain = is_thread_pointer_of(vm->cpu, os->thread_pointer, record->thread_pointer);
        if (is_certain || record->tid == os->inner_tid)
            own = record;
        if (is_certain)
            break;
    }
    if (!own)
        return native_thread(&in, os);
    struct thread thread = java_thread(&in, own, os);
    walk_thread(&in, &thread);
    return thread;
}

const struct frame *find_java_frame(const struct thread *thread, const char *class,
                                    const char *prefix, size_t limit)
{
    LIST_EACH (frame, &thread->frames) {
        if (!frame->method)
            continue;
        if (!limit--)
            break;
        if (frame->method->name[0] == prefix[0] && starts_with(frame->method->name, prefix) &&
            ends_with(frame->method->holder->name, class))
            return frame;
    }
    return NULL;
}

const struct frame *telling_frame(const struct thread *thread)
{
    const struct frame *last_plumbing = NULL;
    LIST_EACH (frame, &thread->frames) {
        if (!frame->method || frame->method->hidden)
            continue;
        if (!is_jdk_class(frame->method->holder->name))
            return frame;
        if (!last_plumbing || !starts_with(frame->method->name, "run"))
            last_plumbing = frame;
    }
    return last_plumbing;
}
