/* Splits a method's steps into basic blocks, and joins them by the ways that control can go. */
#include "java/flow/graph.h"

struct builder {
    struct flow *flow;
    const struct java_code *code;
    bool *starts_block;      /* by bci, up to and including the code's size */
    struct block **block_at; /* by bci */
    block_list after_jsr;
};

static bool has_target(enum action action)
{
    return action == ACTION_IF || action == ACTION_GOTO || action == ACTION_JSR ||
           action == ACTION_SWITCH;
}

static bool falls_through(enum action action)
{
    return action == ACTION_IF ||
           (!has_target(action) && action != ACTION_RET && action != ACTION_EXIT);
}

static void mark_start(struct builder *builder, uint32_t bci)
{
    if (bci <= builder->code->size)
        builder->starts_block[bci] = true;
}

static void mark_starts(struct builder *builder)
{
    mark_start(builder, 0);
    LIST_EACH (step, &builder->flow->steps) {
        enum action action = step_action(step);
        if (has_target(action))
            mark_start(builder, step->code.target);
        if (has_target(action) || !falls_through(action))
            mark_start(builder, step->code.bci + step->code.length);
        for (uint32_t i = 0; i < step->code.case_count; i++)
            mark_start(builder, bytecode_case(builder->code->bytes, &step->code, i).target);
    }
    LIST_EACH (handler, &builder->code->handlers) {
        mark_start(builder, handler->start_bci);
        mark_start(builder, handler->end_bci);
        mark_start(builder, handler->handler_bci);
    }
}

static void make_blocks(struct builder *builder, struct arena *scratch)
{
    struct flow *flow = builder->flow;
    LIST_EACH (step, &flow->steps) {
        if (builder->starts_block[step->code.bci])
            LIST_ADD(flow->arena, &flow->blocks, (struct block){.first = step});
        flow->blocks.items[flow->blocks.count - 1].end = step + 1;
    }
    LIST_EACH (block, &flow->blocks) {
        builder->block_at[block->first->code.bci] = block;
        if (block != flow->blocks.items && step_action(block->first - 1) == ACTION_JSR)
            LIST_ADD(scratch, &builder->after_jsr, block);
    }
}

/* False when no instruction starts at `bci`. */
static bool add_edge(struct builder *builder, block_list *edges, uint32_t bci)
{
    if (bci >= builder->code->size || !builder->block_at[bci])
        return false;
    LIST_ADD(builder->flow->arena, edges, builder->block_at[bci]);
    /* A list that doubles leaves up to four times its size in the arena. */
    return flow_spend_memory(builder->flow, 4 * sizeof(struct block *));
}

static bool add_successors(struct builder *builder, struct block *block)
{
    const struct bytecode *last = &block->end[-1].code;
    enum action action = step_action(block->end - 1);
    bool valid = true;
    if (falls_through(action))
        valid = add_edge(builder, &block->successors, last->bci + last->length);
    if (has_target(action))
        valid = valid && add_edge(builder, &block->successors, last->target);
    for (uint32_t i = 0; valid && i < last->case_count; i++)
        valid = add_edge(builder, &block->successors,
                         bytecode_case(builder->code->bytes, last, i).target);
    /* Any subroutine may return to any call. Paths that cannot happen only cost knowledge. */
    for (size_t i = 0; valid && action == ACTION_RET && i < builder->after_jsr.count; i++)
        valid = add_edge(builder, &block->successors, builder->after_jsr.items[i]->first->code.bci);
    return valid;
}

static bool add_handlers(struct builder *builder, struct block *block)
{
    uint32_t bci = block->first->code.bci;
    LIST_EACH (handler, &builder->code->handlers) {
        if (bci < handler->start_bci || bci >= handler->end_bci)
            continue;
        if (!add_edge(builder, &block->handlers, handler->handler_bci))
            return false;
        /* The JIT drops what only a later handler reads, so that must not count as live. */
        if (handler->catches_all)
            break;
    }
    return flow_spend_work(builder->flow, builder->code->handlers.count);
}

bool flow_find_blocks(struct flow *flow, const struct java_code *code)
{
    SCRATCH_ARENA(scratch);
    struct builder builder = {.flow = flow,
                              .code = code,
                              .starts_block = ARENA_ARRAY(&scratch, bool, code->size + 1),
                              .block_at = ARENA_ARRAY(&scratch, struct block *, code->size)};
    mark_starts(&builder);
    make_blocks(&builder, &scratch);
    LIST_EACH (block, &flow->blocks) {
        if (!add_successors(&builder, block) || !add_handlers(&builder, block))
            return false;
    }
    return true;
}
