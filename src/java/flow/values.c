/* Follows types and origins forwards, until every block's entry state holds on all paths to it. */
#include "java/flow/graph.h"

#include "java/descriptor.h"

#include <string.h>

static uint32_t slot_count(const struct flow *flow, const struct state *state)
{
    return flow->method->max_locals + state->depth;
}

/* Just past the top of the working stack. */
static struct slot *stack_end(const struct flow *flow)
{
    return flow->working.slots + slot_count(flow, &flow->working);
}

static void put_value(struct slot *slots, struct slot value, unsigned width)
{
    slots[0] = value;
    if (width == 2)
        slots[1] = (struct slot){0};
}

static bool push(struct flow *flow, struct slot value)
{
    unsigned width = java_type_slots(value.type);
    if (flow->working.depth + width > flow->method->max_stack)
        return false;
    put_value(stack_end(flow), value, width);
    flow->working.depth += width;
    return true;
}

static bool load(struct flow *flow, const struct step *step)
{
    struct slot local = flow->working.slots[step->code.local];
    struct origin copy = {.kind = ORIGIN_LOCAL, .type = step->pushes, .slot = step->code.local};
    return push(flow, (struct slot){.type = step->pushes,
                                    .origin = local.type == step->pushes ? local.origin : 0,
                                    .copy = origin_intern(&flow->origins, copy)});
}

static bool overlaps(const struct origin *local, uint32_t slot, unsigned width)
{
    return local->slot < slot + width && slot < local->slot + java_type_slots(local->type);
}

static void store(struct flow *flow, const struct step *step, struct slot value)
{
    struct slot *slots = flow->working.slots;
    uint32_t local = step->code.local;
    unsigned width = java_type_slots(step_local_type(step));
    if (local > 0 && java_type_slots(slots[local - 1].type) == 2)
        slots[local - 1] = (struct slot){0};
    /* astore takes return addresses too, which are no references. */
    put_value(&slots[local], value.type == step_local_type(step) ? value : (struct slot){0}, width);

    for (struct slot *slot = slots, *end = stack_end(flow); slot < end; slot++) {
        if (slot->copy &&
            overlaps(origin_root(origin_of(&flow->origins, slot->copy)), local, width))
            slot->copy = ORIGIN_UNKNOWN;
    }
}

static origin_id wrap(struct flow *flow, struct origin wrapper, origin_id operand)
{
    wrapper.operand = origin_of(&flow->origins, operand);
    return wrapper.operand ? origin_intern(&flow->origins, wrapper) : ORIGIN_UNKNOWN;
}

static bool push_wrapped(struct flow *flow, struct origin wrapper, struct slot operand)
{
    return push(flow, (struct slot){.type = wrapper.type,
                                    .origin = wrap(flow, wrapper, operand.origin),
                                    .copy = wrap(flow, wrapper, operand.copy)});
}

/* The `pops` slots at `operands` have been popped. */
static bool duplicate(struct flow *flow, const struct step *step, struct slot *operands)
{
    uint32_t copied = (uint32_t)step->code.value;
    flow->working.depth += step->pops + copied;
    if (flow->working.depth > flow->method->max_stack)
        return false;
    memmove(operands + copied, operands, step->pops * sizeof *operands);
    memcpy(operands, operands + step->pops, copied * sizeof *operands);
    return true;
}

static void swap(struct flow *flow, struct slot *operands)
{
    struct slot lower = operands[0];
    operands[0] = operands[1];
    operands[1] = lower;
    flow->working.depth += 2;
}

/* False when the stack would overflow or underflow. */
static bool run_step(struct flow *flow, const struct step *step)
{
    if (flow->working.depth < step->pops)
        return false;
    flow->working.depth -= step->pops;
    struct slot *operands = stack_end(flow);
    struct origin wrapper = {.type = step->pushes};
    switch (step_action(step)) {
    case ACTION_LOAD:
        return load(flow, step);
    case ACTION_STORE:
        store(flow, step, *operands);
        return true;
    case ACTION_INCREMENT:
        store(flow, step, (struct slot){.type = JAVA_INT});
        return true;
    case ACTION_DUPLICATE:
        return duplicate(flow, step, operands);
    case ACTION_SWAP:
        swap(flow, operands);
        return true;
    case ACTION_CAST:
        flow->working.depth++;
        return true;
    case ACTION_JSR:
        return push(flow, (struct slot){0});
    case ACTION_CONVERT:
        wrapper.kind = ORIGIN_CONVERSION;
        wrapper.conversion = step->code.opcode;
        return push_wrapped(flow, wrapper, *operands);
    default:
        wrapper.kind = ORIGIN_BOX;
        wrapper.boxed = step->boxes;
        if (step->boxes)
            return push_wrapped(flow, wrapper, *operands);
        return !step->pushes ||
               push(flow, (struct slot){.type = step->pushes, .origin = step->constant});
    }
}

/* Keeps what the two agree on, and says whether that is less than before. */
static bool merge_slot(struct slot *into, struct slot from)
{
    struct slot merged = {0};
    if (into->type == from.type) {
        merged.type = from.type;
        merged.origin = into->origin == from.origin ? from.origin : ORIGIN_UNKNOWN;
        merged.copy = into->copy == from.copy ? from.copy : ORIGIN_UNKNOWN;
    }
    bool changed =
        merged.type != into->type || merged.origin != into->origin || merged.copy != into->copy;
    *into = merged;
    return changed;
}

/* Adds a path to a block, which arrives with the working locals and the given operand stack. */
static bool arrive(struct flow *flow, struct block *block, const struct slot *stack, uint32_t depth)
{
    uint32_t local_count = flow->method->max_locals, count = local_count + depth;
    struct state *entry = &block->entry;
    if (!entry->slots) {
        if (!flow_spend_memory(flow, count * sizeof(struct slot)))
            return false;
        *entry = (struct state){ARENA_ARRAY(flow->arena, struct slot, count + 1), depth};
        memcpy(entry->slots, flow->working.slots, local_count * sizeof(struct slot));
        memcpy(entry->slots + local_count, stack, depth * sizeof(struct slot));
        block->pending = true;
        return true;
    }
    if (entry->depth != depth || !flow_spend_work(flow, count + 1))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        struct slot from = i < local_count ? flow->working.slots[i] : stack[i - local_count];
        block->pending |= merge_slot(&entry->slots[i], from);
    }
    return true;
}

static bool arrive_at_each(struct flow *flow, const block_list *blocks, const struct slot *stack,
                           uint32_t depth)
{
    LIST_EACH (block, blocks) {
        if (depth > flow->method->max_stack || !arrive(flow, *block, stack, depth))
            return false;
    }
    return true;
}

static void enter(struct flow *flow, const struct block *block)
{
    flow->working.depth = block->entry.depth;
    memcpy(flow->working.slots, block->entry.slots,
           slot_count(flow, &block->entry) * sizeof(struct slot));
}

static bool follow_block(struct flow *flow, const struct block *block)
{
    static const struct slot exception = {.type = JAVA_REFERENCE};
    enter(flow, block);
    bool new_locals = true;
    for (const struct step *step = block->first; step < block->end; step++) {
        /* An exception can be thrown before any instruction. */
        if (new_locals && !arrive_at_each(flow, &block->handlers, &exception, 1))
            return false;
        if (!flow_spend_work(flow, new_locals ? slot_count(flow, &flow->working) + 1 : 1) ||
            !run_step(flow, step))
            return false;
        new_locals = step_action(step) == ACTION_STORE || step_action(step) == ACTION_INCREMENT;
    }
    return arrive_at_each(flow, &block->successors, flow->working.slots + flow->method->max_locals,
                          flow->working.depth);
}

static bool add_parameter(struct flow *flow, uint32_t *slot, enum java_type type)
{
    struct origin origin = {.kind = ORIGIN_PARAMETER, .type = java_stack_type(type), .slot = *slot};
    *slot += java_type_slots(type);
    if (*slot > flow->method->max_locals)
        return false;
    flow->working.slots[origin.slot] =
        (struct slot){.type = origin.type, .origin = origin_intern(&flow->origins, origin)};
    return true;
}

static bool arrive_at_entry(struct flow *flow)
{
    struct java_signature signature;
    uint32_t slot = 0;
    if (!descriptor_parse_method(flow->arena, flow->method->descriptor, &signature))
        return false;
    if (!(flow->method->access & ACCESS_STATIC) && !add_parameter(flow, &slot, JAVA_REFERENCE))
        return false;
    LIST_EACH (parameter, &signature.parameters) {
        if (!add_parameter(flow, &slot, java_type_of(*parameter)))
            return false;
    }
    return arrive(flow, flow->blocks.items, stack_end(flow), 0);
}

bool flow_follow_values(struct flow *flow)
{
    if (!arrive_at_entry(flow))
        return false;
    for (bool again = true; again;) {
        again = false;
        if (!flow_spend_work(flow, flow->blocks.count))
            return false;
        LIST_EACH (block, &flow->blocks) {
            if (!block->pending)
                continue;
            block->pending = false;
            again = true;
            if (!follow_block(flow, block))
                return false;
        }
    }
    return true;
}

void flow_values_before(struct flow *flow, const struct block *block, const struct step *step)
{
    enter(flow, block);
    /* These steps have run from this state before, so none fails. */
    for (const struct step *earlier = block->first; earlier < step; earlier++)
        run_step(flow, earlier);
}
