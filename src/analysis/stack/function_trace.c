#include "analysis/stack/function_trace.h"

enum { CALL_ALIGNMENT = 16 };

struct function_trace {
    struct vm *vm;
    struct range function;
    bool (*visit)(void *visitor, const struct trace *trace);
    void *visitor;
    struct arena *arena;
    struct map sp_at; /* by pc */
    bool failed;
};

addr_t imagined_entry_sp(const struct cpu *cpu, unsigned alignment)
{
    return ((addr_t)1 << 62) + (addr_t)alignment * CALL_ALIGNMENT - cpu->call_pushes;
}

static enum trace_verdict visit_once(void *visitor, enum trace_event event,
                                     const struct trace *trace)
{
    struct function_trace *whole = visitor;
    if (event != TRACE_NEXT)
        return TRACE_GO_ON;
    addr_t pc = register_get(trace_registers(trace), whole->vm->cpu->pc);
    addr_t sp = register_get(trace_registers(trace), whole->vm->cpu->sp);
    const addr_t *earlier = map_get(&whole->sp_at, pc);
    if (!sp || (earlier ? *earlier != sp : !whole->visit(whole->visitor, trace))) {
        whole->failed = true;
        return TRACE_DONE;
    }
    if (!earlier)
        map_put(whole->arena, &whole->sp_at, pc, arena_copy(whole->arena, &sp, sizeof sp));
    return TRACE_GO_ON;
}

/* Variables may have changed since the function read them, so a trace gets only its code. */
static bool read_code(void *memory, addr_t address, void *buffer, size_t size)
{
    const struct function_trace *whole = memory;
    return range_holds(whole->function, address) &&
           target_read(whole->vm->target, address, buffer, size);
}

bool trace_function(struct vm *vm, struct range function, struct registers entry,
                    bool (*visit)(void *visitor, const struct trace *trace), void *visitor)
{
    SCRATCH_ARENA(scratch);
    struct function_trace whole = {
        .vm = vm, .function = function, .visit = visit, .visitor = visitor, .arena = &scratch};
    struct trace_plan plan = {
        vm->cpu, function, &whole, read_code, &whole, visit_once, .visits_joins = true};
    register_set(&entry, vm->cpu->pc, function.start);
    trace_from(&plan, &entry);
    return !whole.failed;
}
