#include "java/bytecode.h"

#include "base/cursor.h"

enum { SWITCH_WORD = 4, SWITCH_PAIR = 2 * SWITCH_WORD };

static uint16_t next_u16(struct cursor *cursor)
{
    return __builtin_bswap16(cursor_u16(cursor));
}

static uint32_t next_u32(struct cursor *cursor)
{
    return __builtin_bswap32(cursor_u32(cursor));
}

static void seek_switch_operands(struct cursor *cursor, uint32_t bci)
{
    cursor_seek(cursor, align_up((uint64_t)bci + 1, SWITCH_WORD));
}

static void decode_switch(struct cursor *cursor, struct bytecode *decoded)
{
    bool table = decoded->opcode == OP_TABLESWITCH;
    seek_switch_operands(cursor, decoded->bci);
    decoded->target = decoded->bci + next_u32(cursor);
    int64_t first = (int32_t)next_u32(cursor);
    int64_t count = table ? (int32_t)next_u32(cursor) - first + 1 : first;
    if (count < 0) {
        cursor->failed = true;
        return;
    }
    cursor_take(cursor, (size_t)count * (table ? SWITCH_WORD : SWITCH_PAIR));
    decoded->case_count = (uint32_t)count;
}

static void decode_wide(struct cursor *cursor, struct bytecode *decoded)
{
    uint8_t opcode = cursor_u8(cursor);
    enum operand_form form = opcode < OPCODE_COUNT ? opcode_table[opcode].form : FORM_NONE;
    cursor->failed |= form != FORM_LOCAL && form != FORM_INCREMENT;
    decoded->opcode = opcode;
    decoded->local = next_u16(cursor);
    if (form == FORM_INCREMENT)
        decoded->value = (int16_t)next_u16(cursor);
}

static int32_t next_i8(struct cursor *cursor)
{
    int32_t byte = cursor_u8(cursor);
    return byte > INT8_MAX ? byte - (UINT8_MAX + 1) : byte;
}

static void decode_operands(struct cursor *cursor, struct bytecode *decoded)
{
    const struct opcode_info *info = &opcode_table[decoded->opcode];
    switch (info->form) {
    case FORM_NONE:
        if (info->action == ACTION_LOAD || info->action == ACTION_STORE)
            decoded->local = (uint32_t)info->implied;
        else
            decoded->value = info->implied;
        break;
    case FORM_BYTE:
        decoded->value = next_i8(cursor);
        break;
    case FORM_SHORT:
        decoded->value = (int16_t)next_u16(cursor);
        break;
    case FORM_LOCAL:
        decoded->local = cursor_u8(cursor);
        break;
    case FORM_INCREMENT:
        decoded->local = cursor_u8(cursor);
        decoded->value = next_i8(cursor);
        break;
    case FORM_ARRAY_TYPE:
    case FORM_NARROW_POOL:
        decoded->value = cursor_u8(cursor);
        break;
    case FORM_POOL:
        decoded->value = next_u16(cursor);
        break;
    case FORM_PADDED_POOL:
        decoded->value = next_u16(cursor);
        cursor_take(cursor, sizeof(uint16_t));
        break;
    case FORM_DIMENSIONS:
        cursor_take(cursor, sizeof(uint16_t));
        decoded->value = cursor_u8(cursor);
        break;
    case FORM_BRANCH:
        decoded->target = decoded->bci + (uint32_t)(int16_t)next_u16(cursor);
        break;
    case FORM_FAR_BRANCH:
        decoded->target = decoded->bci + next_u32(cursor);
        break;
    case FORM_TABLE:
    case FORM_LOOKUP:
        decode_switch(cursor, decoded);
        break;
    case FORM_WIDE:
        decode_wide(cursor, decoded);
        break;
    }
}

static bool decode_as(uint8_t opcode, const uint8_t *code, uint32_t size, uint32_t bci,
                      struct bytecode *decoded)
{
    if (opcode >= OPCODE_COUNT || bci >= size)
        return false;
    struct cursor cursor = cursor_over(code, size);
    cursor_seek(&cursor, bci + 1);
    *decoded = (struct bytecode){.bci = bci, .opcode = opcode};
    decode_operands(&cursor, decoded);
    decoded->length = (uint32_t)cursor.position - bci;
    return !cursor.failed;
}

bool bytecode_decode(const uint8_t *code, uint32_t size, uint32_t bci, struct bytecode *decoded)
{
    return bci < size && decode_as(code[bci], code, size, bci, decoded);
}

uint32_t bytecode_length(uint8_t opcode, const uint8_t *code, uint32_t size, uint32_t bci)
{
    struct bytecode decoded;
    return decode_as(opcode, code, size, bci, &decoded) ? decoded.length : 0;
}

struct switch_case bytecode_case(const uint8_t *code, const struct bytecode *decoded,
                                 uint32_t index)
{
    struct cursor cursor = cursor_over(code, decoded->bci + decoded->length);
    seek_switch_operands(&cursor, decoded->bci);
    cursor_take(&cursor, SWITCH_WORD); /* the default */
    uint32_t key = next_u32(&cursor) + index;
    if (decoded->opcode == OP_TABLESWITCH) {
        cursor_take(&cursor, SWITCH_WORD * ((size_t)index + 1));
    } else {
        cursor_take(&cursor, SWITCH_PAIR * (size_t)index);
        key = next_u32(&cursor);
    }
    return (struct switch_case){(int32_t)key, decoded->bci + next_u32(&cursor)};
}
