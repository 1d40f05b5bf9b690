#include "cpu/x86_64/x86_64.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum { REFERENCE_BITS = 32 };

static bool is_trap(const ZydisDecodedInstruction *decoded)
{
    return decoded->mnemonic == ZYDIS_MNEMONIC_HLT || decoded->mnemonic == ZYDIS_MNEMONIC_UD2 ||
           decoded->mnemonic == ZYDIS_MNEMONIC_INT3;
}

static bool falls_through(const ZydisDecodedInstruction *decoded)
{
    return decoded->meta.category != ZYDIS_CATEGORY_UNCOND_BR &&
           decoded->meta.category != ZYDIS_CATEGORY_RET && !is_trap(decoded);
}

static unsigned constants_offset(const ZydisDecodedInstruction *decoded)
{
    return decoded->raw.disp.size     ? decoded->raw.disp.offset
           : decoded->raw.imm[0].size ? decoded->raw.imm[0].offset
                                      : decoded->length;
}

static void note_operand(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand,
                         struct instruction *instruction)
{
    ZyanU64 address = 0;
    bool absolute =
        ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(decoded, operand, instruction->address, &address));
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        bool thread_local =
            operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS;
        instruction->memory = absolute && !thread_local ? address : 0;
    } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
        instruction->target = address;
    } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
               decoded->raw.imm[0].size >= REFERENCE_BITS) {
        uint64_t value = operand->imm.value.u;
        instruction->full_width = decoded->raw.imm[0].size > REFERENCE_BITS;
        instruction->immediate = decoded->operand_width == REFERENCE_BITS ? (uint32_t)value : value;
    }
}

static bool decode_whole(const uint8_t *bytes, size_t size, ZydisDecodedInstruction *decoded,
                         ZydisDecodedOperand *operands)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, decoded, operands));
}

const char *x86_spell(const uint8_t *bytes, struct instruction *instruction)
{
    static const struct {
        ZydisFormatterProperty property;
        ZyanUPointer value;
    } style[] = {
        {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
        {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
    };
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    for (size_t i = 0; i < COUNT_OF(style); i++)
        ZydisFormatterSetProperty(&formatter, style[i].property, style[i].value);
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (decode_whole(bytes, instruction->length, &decoded, operands))
        ZydisFormatterFormatInstruction(&formatter, &decoded, operands,
                                        decoded.operand_count_visible, instruction->text,
                                        sizeof instruction->text, instruction->address, NULL);
    return NULL;
}

const char *x86_needed_extension(const uint8_t *bytes, size_t size)
{
    /* Zydis has a set for each vector length of these. */
    static const char *const families[] = {
        "AVX512F",     "AVX512BW",         "AVX512DQ",      "AVX512CD",    "AVX512ER",
        "AVX512PF",    "AVX512_VBMI2",     "AVX512_VBMI",   "AVX512_VNNI", "AVX512_BF16",
        "AVX512_FP16", "AVX512_VPOPCNTDQ", "AVX512_BITALG", "AVX512_IFMA", "AVX2"};
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!decode_whole(bytes, size, &decoded, operands) ||
        decoded.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED)
        return NULL;
    switch (decoded.meta.isa_ext) {
    case ZYDIS_ISA_EXT_BASE:
    case ZYDIS_ISA_EXT_LONGMODE:
    case ZYDIS_ISA_EXT_X87:
    case ZYDIS_ISA_EXT_MMX:
    case ZYDIS_ISA_EXT_SSE:
    case ZYDIS_ISA_EXT_SSE2:
        return NULL;
    default:
        break;
    }
    const char *name = ZydisISASetGetString(decoded.meta.isa_set);
    for (size_t i = 0; name && i < COUNT_OF(families); i++)
        if (strncmp(name, families[i], strlen(families[i])) == 0)
            return families[i];
    return name;
}

bool x86_decode(const uint8_t *bytes, size_t size, addr_t address, struct instruction *instruction)
{
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!decode_whole(bytes, size, &decoded, operands))
        return false;
    *instruction = (struct instruction){.address = address,
                                        .length = decoded.length,
                                        .constants_start = constants_offset(&decoded),
                                        .constants_end = decoded.length,
                                        .is_call = decoded.mnemonic == ZYDIS_MNEMONIC_CALL,
                                        .is_trap = is_trap(&decoded),
                                        .falls_through = falls_through(&decoded)};
    for (unsigned i = 0; i < decoded.operand_count_visible; i++)
        note_operand(&decoded, &operands[i], instruction);
    return true;
}
