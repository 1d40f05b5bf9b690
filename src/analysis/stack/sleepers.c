#include "analysis/stack/sleepers.h"

#include "analysis/stack/frame_pointer.h"
#include "analysis/stack/leaf_caller.h"

struct records {
    struct vm *vm;
    struct map by_tid;
};

static void find_thread_memory(void *context, const struct os_thread *thread, struct arena *arena,
                               range_list *ranges)
{
    const struct records *records = context;
    const struct vm_thread *record = map_get(&records->by_tid, (uint64_t)thread->inner_tid);
    if (record)
        records->vm->ops->stacks.thread_memory(records->vm, record->address, arena, ranges);
}

bool prepare_sleepers(struct vm *vm)
{
    if (!target_is_held(vm->target) || !target_facts(vm->target)->left_sleepers)
        return false;
    SCRATCH_ARENA(scratch);
    struct records records = {.vm = vm};
    vm_thread_list threads = {0};
    vm->ops->stacks.threads(vm, &threads);
    LIST_EACH (thread, &threads)
        map_put(&scratch, &records.by_tid, (uint64_t)thread->tid, thread);
    target_hold_sleepers(vm->target, find_thread_memory, &records);

    struct map depths = {0};
    LIST_EACH (thread, &target_facts(vm->target)->threads) {
        if (!thread->left_asleep || thread->no_registers_because)
            continue;
        const struct vm_thread *record = map_get(&records.by_tid, (uint64_t)thread->inner_tid);
        thread->thread_pointer = record ? record->thread_pointer : 0;
        recover_link_register(vm, &thread->registers);
        recover_frame_pointer(vm, &thread->registers, &scratch, &depths);
    }
    return true;
}
