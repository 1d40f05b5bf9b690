#include "openj9/stack/progress.h"

#include "base/text.h"
#include "openj9/gc/objects.h"
#include "openj9/stack/threads.h"
#include "vm/objects.h"

#include <stdio.h>

static bool collection_is_wanted(struct j9 *j9)
{
    const struct j9_layout *l = &j9->layout;
    addr_t extensions = j9_word(j9, j9_word(j9, j9->java_vm, l->vm_omr), l->omr_gc);
    return j9_word(j9, extensions, l->gc_requester);
}

/* A safepoint is "exclusive access": one thread asks all others to give up theirs. */
struct thread_progress j9_thread_progress(struct vm *vm, addr_t record,
                                          UNUSED const frame_list *frames)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_layout *l = &j9->layout;
    uint64_t flags = j9_word(j9, record, l->thread_flags);
    uint64_t exclusive = j9_word(j9, j9->java_vm, l->vm_exclusive);
    bool is_pending = exclusive && exclusive != l->exclusive_granted;
    bool is_halted = has_flag(flags, l->thread_halted) && !vm->forked_dump;
    bool asks = j9_word(j9, j9_word(j9, record, l->thread_omr), l->omr_thread_exclusive);
    struct thread_progress progress = {.in_critical = has_flag(flags, l->thread_in_critical)};
    if (j9_word(j9, record, l->thread_in_native)) {
        progress.place = PLACE_NATIVE;
    } else if (j9_may_run_java(j9, record) && !(asks && is_pending)) {
        progress.place = PLACE_JAVA;
        progress.late = is_halted && is_pending;
    } else if (is_halted || (asks && is_pending)) {
        progress.place = collection_is_wanted(j9) ? PLACE_COLLECTION : PLACE_SAFEPOINT;
    } else {
        progress.place = PLACE_WAITING;
    }
    return progress;
}

bool j9_awaited_class(struct vm *vm, const struct vm_thread *thread, struct awaited_class *awaited)
{
    struct j9 *j9 = j9_of(vm);
    if (!class_extends(object_class(vm, thread->waiting_on),
                       "java.lang.J9VMInternals$ClassInitializationLock"))
        return false;
    addr_t mirror = object_reference(vm, thread->waiting_on, "theClass");
    awaited->class = mirror ? j9_mirrored_class(vm, mirror) : NULL;
    if (awaited->class)
        awaited->initializer = j9_word(j9, awaited->class->address, j9->layout.class_initializer) &
                               ~j9->layout.class_status_bits;
    return awaited->class;
}

static struct collector_counters read_collector(struct j9 *j9, addr_t record)
{
    const struct j9_layout *l = &j9->layout;
    struct reader reader = j9_reader(j9);
    const char *name = read_c_string(&reader, &j9->vm.arena, record + l->collector_name);
    addr_t last = record + l->collector_last;
    struct collector_counters collector = {
        .full = starts_with(name, "global"),
        .count = j9_word(j9, last, l->collection_number),
        .seconds = (double)j9_word(j9, record, l->collector_time) / 1000,
        .last_start = (double)j9_word(j9, last, l->collection_start) / 1000,
        .last_end = (double)j9_word(j9, last, l->collection_end) / 1000};
    snprintf(collector.name, sizeof collector.name, "%s", name);
    return collector;
}

const char *j9_counters(struct vm *vm, struct vm_counters *counters)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_layout *l = &j9->layout;
    addr_t data = j9_word(j9, j9->java_vm, l->vm_management);
    *counters = (struct vm_counters){.started_ms = j9_word(j9, data, l->management_started),
                                     .heap_used = j9_word(j9, data, l->management_used),
                                     .heap_limit = j9_word(j9, data, l->management_limit)};
    if (l->collector_size == ABSENT || l->collector_last == ABSENT || l->collector_name == ABSENT)
        return "this OpenJ9 does not describe its counters";
    if (!counters->started_ms)
        return arena_format(&vm->arena, "the JVM's counters are %s", target_absence(vm->target));
    addr_t records = j9_word(j9, data, l->management_collectors);
    counters->collector_count =
        min_u64((uint32_t)j9_word(j9, data, l->management_collector_count), MAX_COLLECTORS);
    for (size_t i = 0; i < counters->collector_count; i++)
        counters->collectors[i] = read_collector(j9, records + i * l->collector_size);
    return NULL;
}

bool j9_may_have_virtual_threads(struct vm *vm)
{
    return j9_of(vm)->layout.thread_continuation != ABSENT;
}

/* Code and classes are freed only at the end of a collection. */
uint64_t j9_code_epoch(struct vm *vm)
{
    struct vm_counters counters;
    uint64_t epoch = 0;
    if (!j9_counters(vm, &counters))
        for (size_t i = 0; i < counters.collector_count; i++)
            epoch += counters.collectors[i].count;
    return epoch;
}

/* The thread that ran out of room leads the collection itself. */
bool j9_is_collecting(struct vm *vm, const char *thread_name, UNUSED bool is_java,
                      const frame_list *frames)
{
    LIST_EACH (frame, frames) {
        const struct module *module =
            frame->kind == FRAME_NATIVE ? native_module_at(vm->native, frame->pc) : NULL;
        if (module && starts_with(module->name, "libj9gc"))
            return true;
    }
    return equals(thread_name, "GC Worker") || equals(thread_name, "GC Slave") ||
           equals(thread_name, "Concurrent Mark Helper");
}
