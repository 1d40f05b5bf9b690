/* Steps from a native frame to its caller, by call frame information. */
#include "native/module.h"
#include "native/unwind/expression.h"
#include "target/reader.h"

#include <dwarf.h>
#include <stdlib.h>

struct saved_register {
    unsigned number;
    bool in_memory; /* the expression gives its address, not its value */
    struct expression expression;
};

/* How to step from one pc. */
struct rule {
    bool exists, signal_frame, outermost;
    struct expression cfa;
    bool is_leaf; /* the return address is still in the register that a call puts it in */
    register_mask unchanged; /* the registers that the caller has as they are */
    LIST(struct saved_register) saved;
};

/*
 * The image up to the end of the segment with the unwind data, which leaves out the section
 * headers. Given those, libdw misses a search table that follows .eh_frame, as in JDK 8's
 * libjvm.so, and parses every entry instead.
 */
static Elf *open_for_unwinding(const struct image *image)
{
    struct local_file part = image->file;
    struct cursor table = image_bytes(image, image_segment_address(image, PT_GNU_EH_FRAME));
    if (table.bytes)
        part.size = table.bytes + table.size - part.bytes;
    return local_file_elf(&part);
}

static Dwarf_CFI *module_cfi(struct native *native, struct module *module)
{
    struct module_contents *contents = module_load(native, module);
    if (!contents->cfi_loaded) {
        contents->cfi_loaded = true;
        contents->cfi_elf = open_for_unwinding(&contents->image);
        contents->cfi = NEEDING_MEMORY(dwarf_getcfi_elf(contents->cfi_elf));
    }
    return contents->cfi;
}

void module_prepare_unwinding(struct native *native, struct module *module)
{
    module_cfi(native, module);
}

static struct expression keep(struct arena *arena, const Dwarf_Op *operations, size_t count)
{
    return (struct expression){arena_copy(arena, operations, count * sizeof(Dwarf_Op)), count};
}

static void add_register(struct native *native, struct rule *rule, Dwarf_Frame *frame,
                         unsigned column, unsigned number)
{
    const struct cpu *cpu = target_facts(native->target)->cpu;
    Dwarf_Op space[3], *operations;
    size_t count;
    if (!NEEDING_MEMORY(dwarf_frame_register(frame, (int)column, space, &operations, &count) == 0))
        return;
    if (count) {
        unsigned last = operations[count - 1].atom;
        bool in_memory = last != DW_OP_stack_value && last != DW_OP_regx;
        LIST_ADD(
            &native->arena, &rule->saved,
            (struct saved_register){number, in_memory, keep(&native->arena, operations, count)});
    } else if (number == cpu->pc) {
        rule->is_leaf = !operations && column == cpu->link; /* "same value", not "undefined" */
        rule->outermost = !rule->is_leaf;
    } else {
        /* libdw's own idea of what a call preserves is not always right. */
        rule->unchanged |= cpu->callee_saved & register_bit(number);
    }
}

static void fill_rule(struct native *native, struct rule *rule, Dwarf_Frame *frame)
{
    const struct cpu *cpu = target_facts(native->target)->cpu;
    Dwarf_Op *operations;
    size_t count;
    int return_column = dwarf_frame_info(frame, NULL, NULL, &rule->signal_frame);
    if (return_column < 0 || !NEEDING_MEMORY(dwarf_frame_cfa(frame, &operations, &count) == 0) ||
        !count)
        return;
    rule->exists = true;
    rule->cfa = keep(&native->arena, operations, count);
    for (unsigned number = 0; number < cpu->register_count; number++)
        if (cpu->general & register_bit(number))
            add_register(native, rule, frame, number == cpu->pc ? (unsigned)return_column : number,
                         number);
}

static const struct rule *rule_at(struct native *native, addr_t address)
{
    struct rule *rule = map_get(&native->rules, address);
    if (rule)
        return rule;
    struct module *module = native_module_at(native, address);
    if (!module)
        return NULL;
    rule = ARENA_NEW(&native->arena, struct rule);
    map_put(&native->arena, &native->rules, address, rule);
    Dwarf_CFI *cfi = module_cfi(native, module);
    Dwarf_Frame *frame;
    if (cfi &&
        NEEDING_MEMORY(dwarf_cfi_addrframe(cfi, address - module_bias(module), &frame) == 0)) {
        ON_OUT_OF_MEMORY(free, frame);
        fill_rule(native, rule, frame);
        free(frame);
    }
    return rule;
}

static bool restore(const struct expression_frame *frame, const struct saved_register *saved,
                    uint64_t *value)
{
    return evaluate_dwarf(frame, saved->expression, value) &&
           (!saved->in_memory || target_read(frame->target, *value, value, sizeof *value));
}

enum native_step native_step(struct native *native, struct registers *registers, bool interrupted)
{
    const struct cpu *cpu = target_facts(native->target)->cpu;
    if (!register_known(registers, cpu->pc))
        return NATIVE_STEP_FAILED;
    /* A call may be a function's last instruction, so a return address can lie outside it. */
    const struct rule *rule = rule_at(native, registers->value[cpu->pc] - !interrupted);
    /* Where a kernel does have rules for its signal frame, they restore too little. */
    bool is_ordinary = rule && rule->exists && !rule->signal_frame;
    if (!is_ordinary && cpu->leave_signal_frame &&
        cpu->leave_signal_frame(target_memory_access(native->target), registers))
        return NATIVE_STEP_SIGNAL;
    if (!rule || !rule->exists)
        return NATIVE_STEP_NO_RULE;
    if (rule->outermost)
        return NATIVE_STEP_OUTERMOST;
    struct expression_frame frame = {.target = native->target, .cpu = cpu, .registers = registers};
    if (!evaluate_dwarf(&frame, rule->cfa, &frame.cfa))
        return NATIVE_STEP_FAILED;

    uint64_t values[MAX_REGISTERS];
    register_mask restored = register_bit(cpu->sp);
    values[cpu->sp] = frame.cfa;
    values[cpu->pc] = register_get(registers, cpu->link);
    if (rule->is_leaf && register_known(registers, cpu->link))
        restored |= register_bit(cpu->pc);
    LIST_EACH (saved, &rule->saved) {
        if (restore(&frame, saved, &values[saved->number]))
            restored |= register_bit(saved->number);
        else
            restored &= ~register_bit(saved->number);
    }
    register_mask needed = register_bit(cpu->pc) | register_bit(cpu->sp);
    if ((restored & needed) != needed)
        return NATIVE_STEP_FAILED;
    if (!rule->signal_frame) {
        restored &= cpu->callee_saved | needed;
        values[cpu->pc] &= ~target_signature_bits(native->target);
    }
    addr_t sp = register_get(registers, cpu->sp);
    registers->known &= rule->unchanged;
    if (rule->signal_frame && cpu->load_signal_vectors)
        cpu->load_signal_vectors(target_memory_access(native->target), sp, registers);
    for (; restored; restored &= restored - 1) {
        unsigned number = first_register(restored);
        register_set(registers, number, values[number]);
    }
    return rule->signal_frame ? NATIVE_STEP_SIGNAL : NATIVE_STEP_CALLER;
}
