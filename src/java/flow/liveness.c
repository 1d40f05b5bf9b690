/* Follows reads of locals backwards. A long or a double is live in the first of its two slots. */
#include "java/flow/graph.h"

#include <string.h>

enum { WORD_BITS = 64 };

static size_t word_count(const struct flow *flow)
{
    return flow->method->max_locals / WORD_BITS + 1;
}

static uint64_t bit_of(uint32_t local)
{
    return UINT64_C(1) << (local % WORD_BITS);
}

static void add_live_on_entry(const struct flow *flow, const block_list *blocks, uint64_t *live)
{
    LIST_EACH (block, blocks) {
        for (size_t i = 0; i < word_count(flow); i++)
            live[i] |= (*block)->live[i];
    }
}

static void find_live_before(const struct flow *flow, const struct block *block,
                             const struct step *first, uint64_t *live)
{
    memset(live, 0, word_count(flow) * sizeof *live);
    add_live_on_entry(flow, &block->successors, live);
    for (const struct step *step = block->end; step-- > first;) {
        enum action action = step_action(step);
        uint32_t local = step->code.local;
        if (action == ACTION_LOAD || action == ACTION_INCREMENT || action == ACTION_RET) {
            live[local / WORD_BITS] |= bit_of(local);
        } else if (action == ACTION_STORE) {
            for (uint32_t end = local + java_type_slots(step_local_type(step)); local < end;
                 local++)
                live[local / WORD_BITS] &= ~bit_of(local);
        }
    }
    add_live_on_entry(flow, &block->handlers, live);
}

static uint64_t cost_of(const struct flow *flow, const struct block *block)
{
    return (block->successors.count + block->handlers.count + 1) * word_count(flow) +
           (uint64_t)(block->end - block->first);
}

bool flow_follow_liveness(struct flow *flow)
{
    size_t size = word_count(flow) * sizeof(uint64_t);
    if (!flow_spend_memory(flow, size * flow->blocks.count))
        return false;
    LIST_EACH (block, &flow->blocks)
        block->live = arena_alloc(flow->arena, size);

    uint64_t *live = arena_alloc(flow->arena, size);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = flow->blocks.count; i-- > 0;) {
            const struct block *block = &flow->blocks.items[i];
            if (!flow_spend_work(flow, cost_of(flow, block)))
                return false;
            find_live_before(flow, block, block->first, live);
            changed |= memcmp(block->live, live, size) != 0;
            memcpy(block->live, live, size);
        }
    }
    return true;
}

void flow_mark_live(const struct flow *flow, const struct block *block, const struct step *step,
                    struct flow_value *locals)
{
    uint64_t *live = ARENA_ARRAY(flow->arena, uint64_t, word_count(flow));
    find_live_before(flow, block, step, live);
    for (uint32_t i = 0; i < flow->method->max_locals; i++)
        locals[i].live = live[i / WORD_BITS] & bit_of(i);
}
