#include "analysis/stack/frame_pointer.h"

#include "vm/tracing.h"

enum {
    MAX_INNER_FRAMES = 64,
    CALL_ALIGNMENT = 16,    /* of sp, at a call */
    LARGEST_ALIGNMENT = 64, /* that a function may then ask for */
    MAX_SEARCHED_BYTES = 1 << 20,
};

/* Where a traced function's stack is imagined to be. Nothing can be mapped there. */
static const addr_t imagined_stack = (addr_t)1 << 62;

/* How far above sp a function has its frame pointer, at one of its instructions. */
struct depth {
    bool known;
    uint64_t bytes;
};

struct depth_search {
    const struct cpu *cpu;
    addr_t pc;
    struct arena *arena;
    struct map sp_at; /* by pc */
    struct depth depth;
};

/* Which path the function took is not known, so sp has to be the same on all of them. */
static enum trace_verdict visit(void *visitor, enum trace_event event, const struct trace *trace)
{
    struct depth_search *search = visitor;
    const struct cpu *cpu = search->cpu;
    const struct registers *registers = trace_registers(trace);
    addr_t pc = register_get(registers, cpu->pc), sp = register_get(registers, cpu->sp);
    if (event != TRACE_NEXT)
        return TRACE_GO_ON;
    const addr_t *earlier = map_get(&search->sp_at, pc);
    if (!sp || (earlier && *earlier != sp)) {
        search->depth.known = false;
        return TRACE_DONE;
    }
    if (earlier)
        return TRACE_GO_ON;
    map_put(search->arena, &search->sp_at, pc, arena_copy(search->arena, &sp, sizeof sp));
    if (pc == search->pc)
        search->depth = (struct depth){register_known(registers, cpu->fp),
                                       register_get(registers, cpu->fp) - sp};
    return TRACE_GO_ON;
}

struct code {
    struct target *target;
    struct range function;
};

/* Variables may have changed since the function read them, so a trace gets only its code. */
static bool read_code(void *memory, addr_t address, void *buffer, size_t size)
{
    const struct code *code = memory;
    return range_holds(code->function, address) && target_read(code->target, address, buffer, size);
}

/* It is unknown after an alloca, and where it depends on how sp was aligned on entry. */
static struct depth trace_depth(struct vm *vm, struct range function, addr_t pc)
{
    struct code code = {vm->target, function};
    struct depth first = {0};
    for (unsigned offset = 0; offset < LARGEST_ALIGNMENT; offset += CALL_ALIGNMENT) {
        struct registers entry = {0};
        register_set(&entry, vm->cpu->pc, function.start);
        register_set(&entry, vm->cpu->sp, imagined_stack + offset - vm->cpu->call_pushes);
        SCRATCH_ARENA(scratch);
        struct depth_search search = {.cpu = vm->cpu, .pc = pc, .arena = &scratch};
        struct trace_plan plan = {
            vm->cpu, function, &code, read_code, &search, visit, .visits_joins = true};
        trace_from(&plan, &entry);
        if (!search.depth.known || (offset && search.depth.bytes != first.bytes))
            return (struct depth){0};
        first = search.depth;
    }
    return first;
}

/* Where the frame would return to, with this frame pointer; or 0. */
static addr_t return_address(struct vm *vm, struct registers registers, bool innermost, addr_t fp)
{
    register_set(&registers, vm->cpu->fp, fp);
    return native_step(vm->native, &registers, innermost) == NATIVE_STEP_CALLER
               ? register_get(&registers, vm->cpu->pc)
               : 0;
}

/* A stack is littered with old return addresses, so this takes one only if it is the only one. */
static addr_t search_stack(struct vm *vm, const struct registers *registers, bool innermost,
                           struct range function)
{
    addr_t sp = register_get(registers, vm->cpu->sp), found = 0;
    const struct mapping *stack = target_mapping_at(vm->target, sp);
    if (!stack || stack->range.end - sp > MAX_SEARCHED_BYTES)
        return 0;
    for (addr_t fp = sp; fp < stack->range.end; fp += WORD_SIZE) {
        if (!follows_call_to(vm, return_address(vm, *registers, innermost, fp), function.start))
            continue;
        if (found)
            return 0;
        found = fp;
    }
    return found;
}

static addr_t find(struct vm *vm, const struct registers *registers, bool innermost,
                   struct arena *arena, struct map *depths)
{
    addr_t pc = register_get(registers, vm->cpu->pc);
    struct range function;
    if (!native_function_at(vm->native, pc - !innermost, &function))
        return 0;
    const struct depth *depth = map_get(depths, pc);
    if (!depth) {
        struct depth traced = trace_depth(vm, function, pc);
        depth = arena_copy(arena, &traced, sizeof traced);
        map_put(arena, depths, pc, depth);
    }
    addr_t fp = register_get(registers, vm->cpu->sp) + depth->bytes;
    return depth->known && follows_call(vm, return_address(vm, *registers, innermost, fp))
               ? fp
               : search_stack(vm, registers, innermost, function);
}

void recover_frame_pointer(struct vm *vm, struct registers *registers, struct arena *arena,
                           struct map *depths)
{
    struct registers outer = *registers;
    for (int i = 0; i < MAX_INNER_FRAMES && !register_known(&outer, vm->cpu->fp); i++) {
        enum native_step step = native_step(vm->native, &outer, !i);
        if (step == NATIVE_STEP_CALLER)
            continue;
        addr_t fp = step == NATIVE_STEP_FAILED ? find(vm, &outer, !i, arena, depths) : 0;
        if (fp)
            register_set(registers, vm->cpu->fp, fp);
        return;
    }
}
