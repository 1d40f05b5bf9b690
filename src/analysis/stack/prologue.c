/* Traces the function from its start to its call, to see where it has put what it was given. */
#include "analysis/stack/prologue.h"

#include "analysis/stack/function_trace.h"
#include "target/reader.h"

enum { SEARCHED_SLOTS = 64 };

/* Register N enters with this plus N. Nothing can be mapped there. */
static const addr_t imagined_value = (addr_t)1 << 61;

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

static bool find_call(void *visitor, const struct trace *trace)
{
    struct search *search = visitor;
    const struct cpu *cpu = search->vm->cpu;
    addr_t pc = register_get(trace_registers(trace), cpu->pc);
    addr_t sp = register_get(trace_registers(trace), cpu->sp);
    if (sp > search->entry_sp)
        return false;
    struct instruction call;
    if (search->pc - pc <= MAX_INSTRUCTION_SIZE && instruction_at(search->vm, pc, &call) &&
        call.is_call && pc + call.length == search->pc)
        note_shape(search, trace, sp);
    return true;
}

static bool trace_shape(struct search *search)
{
    const struct cpu *cpu = search->vm->cpu;
    struct registers entry = {0};
    for (unsigned number = 0; number < cpu->register_count; number++)
        if (search->followed & register_bit(number))
            register_set(&entry, number, imagined_value + number);
    register_set(&entry, cpu->sp, search->entry_sp);
    return trace_function(search->vm, search->function, entry, find_call, search) && search->found;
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
    for (unsigned i = 0; i < ENTRY_ALIGNMENTS; i++) {
        struct search search = {.vm = vm,
                                .function = function,
                                .pc = pc,
                                .entry_sp = imagined_entry_sp(cpu, i),
                                .followed = cpu->callee_saved | register_bit(cpu->link)};
        if (!trace_shape(&search) || (i && search.shape.size != shape->size))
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
