/* Traces the function from its start to its call, to see where it has put what it was given. */
#include "analysis/stack/prologue.h"

#include "target/reader.h"
#include "vm/tracing.h"

enum { CALL_ALIGNMENT = 16, LARGEST_ALIGNMENT = 64, SEARCHED_SLOTS = 64 };

/* Nothing can be mapped at these. Register N enters with the second plus N. */
static const addr_t imagined_stack = (addr_t)1 << 62, imagined_value = (addr_t)1 << 61;

struct frame_shape {
    uint64_t size;                 /* from sp at the call up to sp on entry */
    register_mask untouched, kept; /* the second are on the stack */
    uint64_t offsets[MAX_REGISTERS];
};

struct search {
    struct vm *vm;
    struct range function;
    addr_t pc, entry_sp;
    register_mask followed;
    struct arena *arena;
    struct map sp_at; /* by pc */
    bool found;
    struct frame_shape shape;
};

static void note_slot(struct search *search, const struct trace *trace, addr_t sp, addr_t slot)
{
    uint64_t value;
    if (slot < sp || slot >= search->entry_sp || !trace_has_stored(trace, slot) ||
        !trace_load(trace, slot, &value) || value - imagined_value >= MAX_REGISTERS)
        return;
    unsigned number = (unsigned)(value - imagined_value);
    if (!(search->shape.kept & register_bit(number)))
        search->shape.offsets[number] = slot - sp;
    search->shape.kept |= register_bit(number);
}

/* Compilers save registers at one end of a frame or the other. */
static void note_shape(struct search *search, const struct trace *trace, addr_t sp)
{
    search->found = true;
    search->shape.size = search->entry_sp - sp;
    for (addr_t i = 0; i < SEARCHED_SLOTS; i++)
        note_slot(search, trace, sp, search->entry_sp - (i + 1) * WORD_SIZE);
    for (addr_t i = 0; i < SEARCHED_SLOTS; i++)
        note_slot(search, trace, sp, sp + i * WORD_SIZE);
    for (unsigned number = 0; number < search->vm->cpu->register_count; number++)
        if (register_get(trace_registers(trace), number) == imagined_value + number)
            search->shape.untouched |= register_bit(number);
}

/* Which path the function took is not known, so sp has to be the same on all of them. */
static enum trace_verdict visit(void *visitor, enum trace_event event, const struct trace *trace)
{
    struct search *search = visitor;
    const struct cpu *cpu = search->vm->cpu;
    addr_t pc = register_get(trace_registers(trace), cpu->pc);
    addr_t sp = register_get(trace_registers(trace), cpu->sp);
    if (event != TRACE_NEXT)
        return TRACE_GO_ON;
    const addr_t *earlier = map_get(&search->sp_at, pc);
    if (!sp || sp > search->entry_sp || (earlier && *earlier != sp)) {
        search->found = false;
        return TRACE_DONE;
    }
    if (earlier)
        return TRACE_GO_ON;
    map_put(search->arena, &search->sp_at, pc, arena_copy(search->arena, &sp, sizeof sp));
    struct instruction call;
    if (search->pc - pc <= MAX_INSTRUCTION_SIZE && instruction_at(search->vm, pc, &call) &&
        call.is_call && pc + call.length == search->pc)
        note_shape(search, trace, sp);
    return TRACE_GO_ON;
}

/* Variables may have changed since the function read them, so a trace gets only its code. */
static bool read_code(void *memory, addr_t address, void *buffer, size_t size)
{
    const struct search *search = memory;
    return range_holds(search->function, address) &&
           target_read(search->vm->target, address, buffer, size);
}

static bool trace_shape(struct search *search)
{
    const struct cpu *cpu = search->vm->cpu;
    struct registers entry = {0};
    for (unsigned number = 0; number < cpu->register_count; number++)
        if (search->followed & register_bit(number))
            register_set(&entry, number, imagined_value + number);
    register_set(&entry, cpu->pc, search->function.start);
    register_set(&entry, cpu->sp, search->entry_sp);
    SCRATCH_ARENA(scratch);
    search->arena = &scratch;
    struct trace_plan plan = {cpu,   search->function,    search, read_code, search,
                              visit, .visits_joins = true};
    trace_from(&plan, &entry);
    search->arena = NULL;
    return search->found;
}

/* A capture has its names apart from its modules' own tables. */
static bool function_around(struct vm *vm, addr_t address, struct range *function)
{
    struct native_symbol symbol;
    if (native_symbol_extent(vm->native, address, function))
        return true;
    if (!target_facts(vm->target)->capture || !native_symbol_at(vm->native, address, &symbol))
        return false;
    *function = symbol.range;
    return range_holds(*function, address);
}

/* False after an alloca, and where it depends on how sp was aligned on entry. */
static bool find_shape(struct vm *vm, addr_t pc, struct frame_shape *shape)
{
    const struct cpu *cpu = vm->cpu;
    struct range function;
    if (!function_around(vm, pc - 1, &function))
        return false;
    for (unsigned offset = 0; offset < LARGEST_ALIGNMENT; offset += CALL_ALIGNMENT) {
        struct search search = {.vm = vm,
                                .function = function,
                                .pc = pc,
                                .entry_sp = imagined_stack + offset - cpu->call_pushes,
                                .followed = cpu->callee_saved | register_bit(cpu->link)};
        if (!trace_shape(&search) || (offset && search.shape.size != shape->size))
            return false;
        *shape = search.shape;
    }
    /* The cold part of a function has a symbol too, but its frame was made elsewhere. */
    return shape->size;
}

bool step_by_prologue(struct vm *vm, struct registers *registers)
{
    const struct cpu *cpu = vm->cpu;
    struct frame_shape shape = {0};
    addr_t sp = register_get(registers, cpu->sp);
    if (!sp || !find_shape(vm, register_get(registers, cpu->pc), &shape))
        return false;
    struct reader reader = reader_of(vm->target);
    struct registers caller = *registers;
    caller.known &= shape.untouched;
    for (unsigned number = 0; number < cpu->register_count; number++)
        if (shape.kept & register_bit(number))
            register_set(&caller, number, read_u64(&reader, sp + shape.offsets[number]));
    addr_t pc = cpu->call_pushes ? read_pointer(&reader, sp + shape.size)
                                 : register_get(&caller, cpu->link);
    pc &= ~target_signature_bits(vm->target);
    if (reader.failed || !follows_call(vm, pc))
        return false;
    caller.known &= cpu->callee_saved;
    register_set(&caller, cpu->pc, pc);
    register_set(&caller, cpu->sp, sp + shape.size + cpu->call_pushes);
    *registers = caller;
    return true;
}
