/*
 * The few pages of each stack that are in use are copied out of a core. Through its mapping, the
 * kernel would map sixteen for each, and then unmap them, at several times the cost.
 */
#include "target/core/core.h"

#include <unistd.h>

enum {
    MAX_COPY_SIZE = 32 << 10,
    MAX_COPIED_THREADS = 512,
    THREAD_DATA_SIZE = TARGET_PAGE_SIZE, /* that the C library keeps above the frames, or more */
};

static void find_stack(struct core *core, addr_t sp)
{
    const struct mapping *mapping = target_mapping_at(&core->target, sp);
    if (!mapping)
        return;
    struct stored_bytes *stored = stored_for(core, mapping);
    uint64_t unused = sp - mapping->range.start;
    if (stored->stand_in_size || stored->held <= unused + THREAD_DATA_SIZE)
        return;
    uint64_t size = stored->held - unused - THREAD_DATA_SIZE;
    if (size <= MAX_COPY_SIZE)
        stored->stack = (struct window){.start = sp, .size = size};
}

void core_find_stacks(struct core *core)
{
    const struct target_facts *facts = &core->target.facts;
    for (size_t i = 0; i < min_u64(facts->threads.count, MAX_COPIED_THREADS); i++)
        find_stack(core, register_get(&facts->threads.items[i].registers, facts->cpu->sp));
}

bool core_stack_window(struct core *core, addr_t address, struct window *window)
{
    const struct mapping *mapping = target_mapping_at(&core->target, address);
    struct stored_bytes *stored = mapping ? stored_for(core, mapping) : NULL;
    if (!stored || !window_holds(&stored->stack, address, 1))
        return false;
    struct window *stack = &stored->stack;
    if (!stack->bytes) {
        uint8_t *bytes = arena_alloc(&core->target.arena, stack->size);
        off_t offset = (off_t)(stored->offset + (stack->start - mapping->range.start));
        if (pread(core->descriptor, bytes, stack->size, offset) != (ssize_t)stack->size) {
            stack->size = 0; /* the mapping finds out what is wrong with the file */
            return false;
        }
        stack->bytes = bytes;
    }
    *window = *stack;
    return true;
}
