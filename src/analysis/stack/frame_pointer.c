#include "analysis/stack/frame_pointer.h"

#include "analysis/stack/function_trace.h"

enum { MAX_INNER_FRAMES = 64, MAX_SEARCHED_BYTES = 1 << 20 };

/* How far above sp a function has its frame pointer, at one of its instructions. */
struct depth {
    bool known;
    uint64_t bytes;
};

struct depth_search {
    const struct cpu *cpu;
    addr_t pc;
    struct depth depth;
};

static bool note_depth(void *visitor, const struct trace *trace)
{
    struct depth_search *search = visitor;
    const struct cpu *cpu = search->cpu;
    const struct registers *registers = trace_registers(trace);
    if (register_get(registers, cpu->pc) == search->pc)
        search->depth =
            (struct depth){register_known(registers, cpu->fp),
                           register_get(registers, cpu->fp) - register_get(registers, cpu->sp)};
    return true;
}

/* It is unknown after an alloca, and where it depends on how sp was aligned on entry. */
static struct depth trace_depth(struct vm *vm, struct range function, addr_t pc)
{
    struct depth first = {0};
    for (unsigned i = 0; i < ENTRY_ALIGNMENTS; i++) {
        struct registers entry = {0};
        register_set(&entry, vm->cpu->sp, imagined_entry_sp(vm->cpu, i));
        struct depth_search search = {.cpu = vm->cpu, .pc = pc};
        if (!trace_function(vm, function, entry, note_depth, &search) || !search.depth.known ||
            (i && search.depth.bytes != first.bytes))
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
