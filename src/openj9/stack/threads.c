#include "openj9/stack/threads.h"

#include "base/limits.h"
#include "openj9/gc/objects.h"
#include "vm/objects.h"

const address_list *j9_thread_addresses(struct j9 *j9)
{
    const struct j9_layout *l = &j9->layout;
    address_list *threads = &j9->now.threads;
    if (threads->count || !j9->java_vm)
        return threads;
    SCRATCH_ARENA(scratch);
    struct map seen = {0};
    addr_t first = j9_word(j9, j9->java_vm, l->vm_main_thread), thread = first;
    while (j9_word(j9, thread, l->thread_vm) == j9->java_vm && !map_get(&seen, thread) &&
           threads->count < MAX_THREADS) {
        map_put(&scratch, &seen, thread, j9);
        LIST_ADD(&j9->vm.arena, threads, thread);
        thread = j9_word(j9, thread, l->thread_next);
    }
    if (thread != first || (first && !threads->count))
        warn_partial(j9->vm.warnings,
                     "the VM's list of threads is damaged at " ADDR_FORMAT
                     ", so some may show no Java frames",
                     thread);
    return threads;
}

bool j9_is_compacting(struct j9 *j9)
{
    const struct j9_layout *l = &j9->layout;
    if (!j9->now.compaction_checked)
        LIST_EACH (thread, j9_thread_addresses(j9))
            j9->now.compacting |= j9_word(j9, j9_word(j9, *thread, l->thread_omr),
                                          l->omr_thread_activity) == l->activity_compacting;
    j9->now.compaction_checked = true;
    return j9->now.compacting;
}

bool j9_may_run_java(struct j9 *j9, addr_t thread)
{
    const struct j9_layout *l = &j9->layout;
    return has_flag(j9_word(j9, thread, l->thread_flags), l->thread_vm_access) &&
           !j9_word(j9, thread, l->thread_in_native);
}

struct range j9_stack_range(struct j9 *j9, addr_t stack)
{
    addr_t end = j9_word(j9, stack, j9->layout.stack_end);
    return end > stack ? (struct range){stack, end} : (struct range){0};
}

static const char *thread_state(const struct j9_layout *l, uint64_t flags)
{
    if (has_flag(flags, l->thread_blocked))
        return "BLOCKED";
    if (has_flag(flags, l->thread_sleeping))
        return "TIMED_WAITING";
    if (has_flag(flags, l->thread_waiting | l->thread_parked))
        return has_flag(flags, l->thread_timed) ? "TIMED_WAITING" : "WAITING";
    return "RUNNABLE";
}

static addr_t thread_reference(struct j9 *j9, addr_t thread, uint64_t offset)
{
    return offset == ABSENT ? 0
                            : value_reference(j9_word_value(j9, thread + offset, JAVA_REFERENCE));
}

/* The VM keeps a copy of the name, which is there before the Thread object is. */
static const char *thread_name(struct j9 *j9, const struct vm_thread *thread)
{
    const char *name = thread_object_name(&j9->vm, thread->object);
    addr_t omr_thread = j9_word(j9, thread->address, j9->layout.thread_omr);
    addr_t copy = j9_word(j9, omr_thread, j9->layout.omr_thread_name);
    if (name || !copy)
        return name;
    struct reader reader = j9_reader(j9);
    name = read_c_string(&reader, &j9->vm.arena, copy);
    return reader.failed ? NULL : name;
}

static struct vm_thread read_thread(struct j9 *j9, addr_t address)
{
    const struct j9_layout *l = &j9->layout;
    addr_t os_thread = j9_word(j9, address, l->thread_os);
    uint64_t flags = j9_word(j9, address, l->thread_flags);
    /* Only the thread library knows that a waiter was notified, and wants its monitor back. */
    if (has_flag(flags, l->thread_waiting) &&
        has_flag(j9_word(j9, os_thread, l->os_thread_flags), l->os_thread_blocked))
        flags |= l->thread_blocked;
    struct vm_thread thread = {.address = address,
                               .object = thread_reference(j9, address, l->thread_object),
                               .tid = (int)j9_word(j9, os_thread, l->os_thread_tid),
                               .thread_pointer = j9_word(j9, os_thread, l->os_thread_handle),
                               .state = thread_state(l, flags),
                               .stack = j9_stack_range(j9, j9_word(j9, address, l->thread_stack))};
    addr_t carrier = thread_reference(j9, address, l->thread_carrier_object);
    if (carrier && carrier != thread.object) {
        thread.mounted = j9_word(j9, address, l->thread_continuation) ? thread.object : 0;
        thread.object = carrier;
    }
    thread.name = thread_name(j9, &thread);
    if (has_flag(flags, l->thread_blocked | l->thread_waiting)) {
        addr_t blocker = thread_reference(j9, address, l->thread_blocker);
        *(has_flag(flags, l->thread_blocked) ? &thread.entering : &thread.waiting_on) = blocker;
        thread.monitor_unreadable = !blocker;
    }
    return thread;
}

bool j9_thread_at(struct vm *vm, addr_t record, struct vm_thread *thread)
{
    struct j9 *j9 = j9_of(vm);
    *thread = read_thread(j9, record);
    return j9_word(j9, record, j9->layout.thread_vm) == j9->java_vm;
}

void j9_threads(struct vm *vm, vm_thread_list *threads)
{
    LIST_EACH (address, j9_thread_addresses(j9_of(vm)))
        LIST_ADD(&vm->arena, threads, read_thread(j9_of(vm), *address));
}

static addr_t uncached_word(const struct vm *vm, addr_t address)
{
    addr_t word;
    return target_copy(vm->target, address, &word, sizeof word) == sizeof word ? word : 0;
}

void j9_thread_memory(struct vm *vm, addr_t record, struct arena *arena, range_list *ranges)
{
    const struct j9_layout *l = &j9_of(vm)->layout;
    LIST_ADD(arena, ranges, (struct range){record, record + l->thread_size});
    addr_t stack = uncached_word(vm, record + l->thread_stack);
    addr_t end = uncached_word(vm, stack + l->stack_end);
    if (stack && end > stack)
        LIST_ADD(arena, ranges, (struct range){stack, end});
}
