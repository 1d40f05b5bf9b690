/* Follows copies between registers, through code that has one way in, up to a pc. */
#include "cpu/listing.h"
#include "cpu/x86_64/x86_64.h"

#include <Zydis/Zydis.h>

static const ZydisRegister general_registers[] = {
    ZYDIS_REGISTER_RAX, ZYDIS_REGISTER_RDX, ZYDIS_REGISTER_RCX, ZYDIS_REGISTER_RBX,
    ZYDIS_REGISTER_RSI, ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RBP, ZYDIS_REGISTER_RSP,
    ZYDIS_REGISTER_R8,  ZYDIS_REGISTER_R9,  ZYDIS_REGISTER_R10, ZYDIS_REGISTER_R11,
    ZYDIS_REGISTER_R12, ZYDIS_REGISTER_R13, ZYDIS_REGISTER_R14, ZYDIS_REGISTER_R15,
};

enum { GENERAL_COUNT = COUNT_OF(general_registers), NOT_GENERAL = GENERAL_COUNT };

/* A constant, or an unknown value that is told from the others by its number. */
struct term {
    bool is_constant;
    uint64_t number;
};

struct state {
    struct term registers[GENERAL_COUNT], printed;
    uint64_t terms;
};

static struct term unknown(struct state *state)
{
    return (struct term){false, ++state->terms};
}

static void start_unknown(struct state *state)
{
    for (unsigned i = 0; i < GENERAL_COUNT; i++)
        state->registers[i] = unknown(state);
    state->printed = unknown(state);
}

static unsigned register_of(const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return NOT_GENERAL;
    ZydisRegister whole =
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
    unsigned number = 0;
    while (number < GENERAL_COUNT && general_registers[number] != whole)
        number++;
    return number;
}

static void note_call(struct state *state, addr_t format)
{
    if (state->registers[X86_RSI].is_constant && state->registers[X86_RSI].number == format)
        state->printed = state->registers[X86_RDX];
    for (unsigned i = 0; i < GENERAL_COUNT; i++)
        if (!(cpu_x86_64.callee_saved & register_bit(i)))
            state->registers[i] = unknown(state);
}

static void note_writes(struct state *state, const ZydisDecodedInstruction *decoded,
                        const ZydisDecodedOperand *operands, addr_t address)
{
    struct term result = unknown(state);
    bool whole = decoded->operand_width == 8 * WORD_SIZE;
    ZyanU64 constant;
    if (whole && decoded->mnemonic == ZYDIS_MNEMONIC_MOV &&
        register_of(&operands[1]) != NOT_GENERAL)
        result = state->registers[register_of(&operands[1])];
    else if (whole && decoded->mnemonic == ZYDIS_MNEMONIC_LEA &&
             ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(decoded, &operands[1], address, &constant)))
        result = (struct term){true, constant};
    for (unsigned i = 0; i < decoded->operand_count; i++) {
        unsigned number = register_of(&operands[i]);
        if (number != NOT_GENERAL && operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            state->registers[number] = i == 0 ? result : unknown(state);
    }
}

bool x86_find_printed_value(const uint8_t *bytes, struct range function, addr_t pc, addr_t format,
                            struct kept_value *value)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    struct state state = {0};
    start_unknown(&state);
    for (addr_t at = last_join(&cpu_x86_64, bytes, function, pc); at < pc; at += decoded.length) {
        if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes + (at - function.start),
                                                 function.end - at, &decoded, operands)))
            return false;
        if (decoded.meta.category == ZYDIS_CATEGORY_CALL)
            note_call(&state, format);
        else
            note_writes(&state, &decoded, operands, at);
    }
    *value = (struct kept_value){state.printed.is_constant, state.printed.number, 0};
    for (unsigned i = 0; i < GENERAL_COUNT && !value->is_constant; i++) {
        if (!state.registers[i].is_constant && state.registers[i].number == state.printed.number) {
            value->register_number = i;
            return true;
        }
    }
    return value->is_constant;
}
