#include "cpu/trace.h"

#include "base/map.h"

enum {
    MAX_INSTRUCTIONS = 4096,
    MAX_PENDING_PATHS = 128,
    MAX_STORES = 96,
    PAGE_SIZE = 4096,
    /* Stores outside this window around sp are not to the frame. */
    BELOW_SP = 128,
    ABOVE_SP = 1 << 16,
};

struct trace {
    const struct trace_plan *plan;
    struct registers registers;
    bool overflowed;
    size_t store_count;
    struct store {
        addr_t address;
        uint64_t value;
        bool known;
    } stores[MAX_STORES];
};

const struct registers *trace_registers(const struct trace *trace)
{
    return &trace->registers;
}

struct registers *trace_writable_registers(struct trace *trace)
{
    return &trace->registers;
}

static size_t find_store(const struct trace *trace, addr_t address)
{
    size_t i = 0;
    while (i < trace->store_count && trace->stores[i].address != address)
        i++;
    return i;
}

bool trace_load(const struct trace *trace, addr_t address, uint64_t *value)
{
    size_t i = find_store(trace, address);
    if (i == trace->store_count)
        return trace->plan->read(trace->plan->memory, address, value, sizeof *value);
    *value = trace->stores[i].value;
    return trace->stores[i].known;
}

void trace_store(struct trace *trace, addr_t address, uint64_t value, bool known)
{
    addr_t sp = register_get(&trace->registers, trace->plan->cpu->sp);
    if (address - (sp - BELOW_SP) > ABOVE_SP)
        return;
    size_t i = find_store(trace, address);
    if (i == MAX_STORES) {
        trace->overflowed = true;
        return;
    }
    trace->store_count += i == trace->store_count;
    trace->stores[i] = (struct store){address, value, known};
}

bool trace_has_stored(const struct trace *trace, addr_t address)
{
    return find_store(trace, address) < trace->store_count;
}

addr_t trace_unsigned(const struct trace *trace, addr_t address)
{
    return address & ~trace->plan->signature_bits;
}

size_t trace_fetch(const struct trace *trace, addr_t address, uint8_t *bytes)
{
    const struct trace_plan *plan = trace->plan;
    if (plan->fetch)
        return plan->fetch(plan->memory, address, bytes) ? MAX_INSTRUCTION_SIZE : 0;
    if (plan->read(plan->memory, address, bytes, MAX_INSTRUCTION_SIZE))
        return MAX_INSTRUCTION_SIZE;
    size_t size = min_u64(MAX_INSTRUCTION_SIZE, PAGE_SIZE - address % PAGE_SIZE);
    return plan->read(plan->memory, address, bytes, size) ? size : 0;
}

static bool execute_next(struct trace *trace, addr_t pc, struct trace_effect *effect)
{
    uint8_t bytes[MAX_INSTRUCTION_SIZE];
    size_t size = trace_fetch(trace, pc, bytes);
    return size && trace->plan->cpu->execute(trace, bytes, size, effect) && !trace->overflowed;
}

struct search {
    struct arena *arena;
    struct map visited;
    size_t pending_count;
    struct trace *pending[MAX_PENDING_PATHS];
};

static enum trace_verdict follow_path(struct search *search, struct trace *trace)
{
    const struct trace_plan *plan = trace->plan;
    while (search->visited.count < MAX_INSTRUCTIONS) {
        addr_t pc = register_get(&trace->registers, plan->cpu->pc);
        if (!range_holds(plan->code, pc))
            return plan->visit(plan->visitor, TRACE_JUMP_OUT, trace);
        if (map_get(&search->visited, pc))
            return plan->visits_joins ? plan->visit(plan->visitor, TRACE_NEXT, trace) : TRACE_GO_ON;
        map_put(search->arena, &search->visited, pc, search);
        if (plan->visit(plan->visitor, TRACE_NEXT, trace) == TRACE_DONE)
            return TRACE_DONE;

        struct trace_effect effect = {TRACE_NEXT, 0};
        if (!execute_next(trace, pc, &effect))
            break;
        if (effect.event != TRACE_NEXT)
            return plan->visit(plan->visitor, effect.event, trace);
        if (effect.branch && search->pending_count < MAX_PENDING_PATHS) {
            struct trace *other = arena_copy(search->arena, trace, sizeof *trace);
            register_set(&other->registers, plan->cpu->pc, effect.branch);
            search->pending[search->pending_count++] = other;
        }
    }
    return TRACE_GO_ON;
}

bool trace_from(const struct trace_plan *plan, const struct registers *start)
{
    SCRATCH_ARENA(arena);
    struct trace first = {.plan = plan, .registers = *start};
    struct search search = {.arena = &arena, .pending_count = 1, .pending = {&first}};
    while (search.pending_count)
        if (follow_path(&search, search.pending[--search.pending_count]) == TRACE_DONE)
            return true;
    return false;
}
