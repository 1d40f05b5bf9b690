#include "java/flow/graph.h"

/* A 64 KB method from javac stays well within both. */
enum {
    MAX_WORK = 1 << 27,           /* slots visited */
    MAX_MEMORY = 1 << 25,         /* bytes */
    MAX_METHOD_PART = UINT16_MAX, /* bytes of code, locals or stack slots: the class file's limit */
};

bool flow_spend_work(struct flow *flow, uint64_t slots)
{
    flow->work += slots;
    return flow->work <= MAX_WORK;
}

bool flow_spend_memory(struct flow *flow, uint64_t bytes)
{
    flow->memory += bytes;
    return flow->memory <= MAX_MEMORY;
}

struct flow *flow_analyze(struct arena *arena, const struct java_method *method,
                          const struct java_code *code, struct constant_source constants)
{
    if (!code->size || code->size > MAX_METHOD_PART || method->max_locals > MAX_METHOD_PART ||
        method->max_stack > MAX_METHOD_PART)
        return NULL;
    struct flow *flow = ARENA_NEW(arena, struct flow);
    flow->arena = flow->origins.arena = arena;
    flow->method = method;
    flow->working.slots = ARENA_ARRAY(arena, struct slot, method->max_locals + method->max_stack);
    bool analyzed = flow_read_steps(flow, code, constants) && flow_find_blocks(flow, code) &&
                    flow_follow_values(flow) && flow_follow_liveness(flow);
    return analyzed ? flow : NULL;
}

static const struct block *block_around(const struct flow *flow, uint32_t bci)
{
    size_t low = 0, high = flow->blocks.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (flow->blocks.items[middle].first->code.bci <= bci)
            low = middle;
        else
            high = middle;
    }
    return &flow->blocks.items[low];
}

const struct flow_point *flow_at(struct flow *flow, uint32_t bci)
{
    const struct block *block = block_around(flow, bci);
    const struct step *step = block->first;
    while (step < block->end && step->code.bci != bci)
        step++;
    if (step == block->end || !block->entry.slots)
        return NULL;

    flow_values_before(flow, block, step);
    uint32_t local_count = flow->method->max_locals, depth = flow->working.depth;
    struct flow_value *values = ARENA_ARRAY(flow->arena, struct flow_value, local_count + depth);
    for (uint32_t i = 0; i < local_count + depth; i++) {
        const struct slot *slot = &flow->working.slots[i];
        values[i] = (struct flow_value){.type = slot->type,
                                        .origin = origin_of(&flow->origins, slot->origin),
                                        .copy = origin_of(&flow->origins, slot->copy)};
    }
    flow_mark_live(flow, block, step, values);

    struct flow_point *point = ARENA_NEW(flow->arena, struct flow_point);
    *point = (struct flow_point){step->code, values, values + local_count, local_count, depth};
    return point;
}
