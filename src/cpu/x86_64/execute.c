/* What an instruction does to the integer registers and the stack, as far as a trace needs. */
#include "cpu/trace.h"
#include "cpu/x86_64/x86_64.h"

#include <Zydis/Zydis.h>

enum { WORD_BITS = 64 };

struct word {
    uint64_t value;
    bool known;
};

struct step {
    struct trace *trace;
    struct registers *registers;
    addr_t next_pc;
    const uint8_t *next_bytes; /* of the instructions that follow */
    size_t next_size;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static const struct word unknown;

static unsigned number_of(ZydisRegister name)
{
    static const uint8_t in_encoding_order[] = {
        X86_RAX, X86_RCX, X86_RDX, X86_RBX, X86_RSP, X86_RBP, X86_RSI, X86_RDI,
        X86_R8,  X86_R9,  X86_R10, X86_R11, X86_R12, X86_R13, X86_R14, X86_R15};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    bool is_integer = whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15;
    return is_integer ? in_encoding_order[whole - ZYDIS_REGISTER_RAX] : NO_REGISTER;
}

static struct word get_register(const struct step *step, unsigned number)
{
    return (struct word){register_get(step->registers, number),
                         register_known(step->registers, number)};
}

static void set_register(struct step *step, unsigned number, struct word word)
{
    if (word.known && number != NO_REGISTER)
        register_set(step->registers, number, word.value);
    else
        register_forget(step->registers, number);
}

static struct word address_of(const struct step *step, const ZydisDecodedOperand *operand)
{
    struct word address = {(uint64_t)operand->mem.disp.value,
                           step->instruction.address_width == WORD_BITS &&
                               operand->mem.segment != ZYDIS_REGISTER_FS &&
                               operand->mem.segment != ZYDIS_REGISTER_GS};
    if (operand->mem.base == ZYDIS_REGISTER_RIP)
        return (struct word){address.value + step->next_pc, address.known};
    const ZydisRegister terms[] = {operand->mem.base, operand->mem.index};
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        if (terms[i] == ZYDIS_REGISTER_NONE)
            continue;
        struct word term = get_register(step, number_of(terms[i]));
        address.value += term.value * (i ? operand->mem.scale : 1);
        address.known &= term.known;
    }
    return address;
}

static struct word load(const struct step *step, struct word address)
{
    struct word word = unknown;
    word.known = address.known && trace_load(step->trace, address.value, &word.value);
    return word;
}

/* Only whole words are followed. */
static struct word get(const struct step *step, const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return (struct word){operand->imm.value.u + (operand->imm.is_relative ? step->next_pc : 0),
                             true};
    if (operand->size != WORD_BITS)
        return unknown;
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER
               ? get_register(step, number_of(operand->reg.value))
               : load(step, address_of(step, operand));
}

static void set(struct step *step, const ZydisDecodedOperand *operand, struct word word)
{
    word.known &= operand->size == WORD_BITS;
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        set_register(step, number_of(operand->reg.value), word);
        return;
    }
    /* Narrow and vector stores never carry a return address, and would fill the shadow. */
    struct word address = address_of(step, operand);
    if (address.known && operand->size == WORD_BITS)
        trace_store(step->trace, address.value, word.value, word.known);
}

static void push(struct step *step, struct word word)
{
    struct word sp = get_register(step, X86_RSP);
    sp.value -= WORD_SIZE;
    set_register(step, X86_RSP, sp);
    if (sp.known)
        trace_store(step->trace, sp.value, word.value, word.known);
}

static struct word pop(struct step *step)
{
    struct word sp = get_register(step, X86_RSP);
    set_register(step, X86_RSP, (struct word){sp.value + WORD_SIZE, sp.known});
    return load(step, sp);
}

static void calculate(struct step *step)
{
    struct word a = get(step, &step->operands[0]), b = get(step, &step->operands[1]);
    ZydisMnemonic mnemonic = step->instruction.mnemonic;
    uint64_t result = mnemonic == ZYDIS_MNEMONIC_ADD   ? a.value + b.value
                      : mnemonic == ZYDIS_MNEMONIC_SUB ? a.value - b.value
                                                       : a.value & b.value;
    set(step, &step->operands[0], (struct word){result, a.known && b.known});
}

static void call(struct step *step)
{
    struct word callee = get(step, &step->operands[0]);
    if (callee.known && callee.value == step->next_pc)
        push(step, callee); /* not a call, but a way to get the pc */
    else
        step->registers->known &=
            cpu_x86_64.callee_saved | register_bit(X86_RSP) | register_bit(X86_RIP);
}

static void jump(struct step *step, struct trace_effect *effect)
{
    const ZydisDecodedOperand *target = &step->operands[0];
    set_register(step, X86_RIP, get(step, target));
    if (target->type == ZYDIS_OPERAND_TYPE_MEMORY && target->mem.index != ZYDIS_REGISTER_NONE)
        effect->event = TRACE_TABLE_JUMP;
    else if (target->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        effect->event = TRACE_INDIRECT_JUMP;
}

static void forget_results(struct step *step)
{
    for (size_t i = 0; i < step->instruction.operand_count; i++)
        if (step->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            set(step, &step->operands[i], unknown);
}

/*
 * A large frame is made in a loop that probes one page at a time, until sp equals a register. A
 * trace goes round no loop, so it takes the last turn at once.
 */
static void compare(struct step *step)
{
    enum { SHORT_JNE = 0x75, SHORT_JUMP_SIZE = 2 };
    const ZydisDecodedOperand *first = &step->operands[0], *second = &step->operands[1];
    if (first->type == ZYDIS_OPERAND_TYPE_REGISTER && first->reg.value == ZYDIS_REGISTER_RSP &&
        second->type == ZYDIS_OPERAND_TYPE_REGISTER && step->next_size >= SHORT_JUMP_SIZE &&
        step->next_bytes[0] == SHORT_JNE && (int8_t)step->next_bytes[1] < 0) {
        set(step, first, get(step, second));
        register_set(step->registers, X86_RIP, step->next_pc + SHORT_JUMP_SIZE);
    }
}

static bool run(struct step *step, struct trace_effect *effect)
{
    const ZydisDecodedOperand *first = &step->operands[0], *second = &step->operands[1];
    switch (step->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        set(step, first, get(step, second));
        return true;
    case ZYDIS_MNEMONIC_LEA:
        set(step, first, address_of(step, second));
        return true;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_AND:
        calculate(step);
        return true;
    case ZYDIS_MNEMONIC_CMP:
        compare(step);
        return true;
    case ZYDIS_MNEMONIC_PUSH:
        push(step, get(step, first));
        return true;
    case ZYDIS_MNEMONIC_POP:
        set(step, first, pop(step));
        return true;
    case ZYDIS_MNEMONIC_PUSHFQ:
        push(step, unknown);
        return true;
    case ZYDIS_MNEMONIC_POPFQ:
        pop(step);
        return true;
    case ZYDIS_MNEMONIC_LEAVE:
        set_register(step, X86_RSP, get_register(step, X86_RBP));
        set_register(step, X86_RBP, pop(step));
        return true;
    case ZYDIS_MNEMONIC_CALL:
        call(step);
        return true;
    case ZYDIS_MNEMONIC_JMP:
        jump(step, effect);
        return true;
    case ZYDIS_MNEMONIC_RET:
        set_register(step, X86_RIP, pop(step));
        effect->event = TRACE_RETURN;
        return true;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD2:
        return false;
    default:
        if (step->instruction.meta.category == ZYDIS_CATEGORY_COND_BR)
            effect->branch = get(step, first).value;
        forget_results(step);
        return true;
    }
}

bool x86_execute(struct trace *trace, const uint8_t *bytes, size_t size,
                 struct trace_effect *effect)
{
    struct step step = {.trace = trace, .registers = trace_writable_registers(trace)};
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(
            ZydisDecoderDecodeFull(&decoder, bytes, size, &step.instruction, step.operands)))
        return false;
    step.next_pc = register_get(step.registers, X86_RIP) + step.instruction.length;
    step.next_bytes = bytes + step.instruction.length;
    step.next_size = size - step.instruction.length;
    register_set(step.registers, X86_RIP, step.next_pc);
    return run(&step, effect);
}
