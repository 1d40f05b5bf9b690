#include "openj9/metadata/debug_tables.h"

enum { HAS_GENERIC_SIGNATURE = 1 << 16, NAME_POINTER_SIZE = 4 };

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count)
{
    return (word >> lowest) & ((1U << count) - 1);
}

/* In two's complement, for unsigned addition. */
static uint32_t signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
    uint32_t sign = 1U << (count - 1);
    return (bits(word, lowest, count) ^ sign) - sign;
}

/* An entry's form is the number of one bits that start it. */
static int leading_ones(uint32_t byte)
{
    return __builtin_clz(~(byte << 24));
}

bool next_line_entry(struct cursor *table, struct java_line *entry)
{
    uint32_t word = cursor_u8(table);
    switch (leading_ones(word)) {
    case 0:
        entry->bci += bits(word, 2, 5);
        entry->line += bits(word, 0, 2);
        break;
    case 1:
        word = word << 8 | cursor_u8(table);
        entry->bci += bits(word, 9, 5);
        entry->line += signed_bits(word, 0, 9);
        break;
    case 2:
        word = word << 16 | cursor_u16(table);
        entry->bci += bits(word, 14, 7);
        entry->line += signed_bits(word, 0, 14);
        break;
    case 3:
        entry->bci += cursor_u16(table);
        entry->line += cursor_u16(table);
        break;
    default:
        return false;
    }
    entry->line = (uint16_t)entry->line;
    return !table->failed;
}

static bool add_variable_differences(struct cursor *table, struct variable_entry *entry)
{
    uint32_t word = cursor_u8(table);
    switch (leading_ones(word)) {
    case 0:
        entry->slot += bits(word, 6, 1);
        entry->length += signed_bits(word, 0, 6);
        return true;
    case 1:
        entry->slot += bits(word, 5, 1);
        entry->start_bci += signed_bits(word, 0, 5);
        entry->length += signed_bits(cursor_u8(table), 0, 8);
        return true;
    case 2:
        word = word << 16 | cursor_u16(table);
        entry->slot += bits(word, 20, 1);
        entry->start_bci += signed_bits(word, 11, 9);
        entry->length += signed_bits(word, 0, 11);
        return true;
    case 3:
        word = word << 16 | cursor_u16(table);
        entry->slot += bits(word, 18, 2);
        entry->length += signed_bits(word, 0, 18);
        entry->start_bci += signed_bits(cursor_u16(table), 0, 16);
        return true;
    case 4:
        entry->slot += cursor_u32(table);
        entry->start_bci += cursor_u32(table);
        entry->length += cursor_u32(table);
        return true;
    default:
        return false;
    }
}

bool next_variable_entry(struct cursor *table, struct variable_entry *entry)
{
    if (!add_variable_differences(table, entry))
        return false;
    entry->names = table->position;
    cursor_take(table, (entry->length & HAS_GENERIC_SIGNATURE ? 3 : 2) * NAME_POINTER_SIZE);
    entry->length &= ~(uint32_t)HAS_GENERIC_SIGNATURE;
    return !table->failed;
}
