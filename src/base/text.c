#include "base/text.h"

enum { FIRST_CAPACITY = 32 };

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
    size_t needed = text->length + length + 1;
    if (needed > text->capacity) {
        const char *old = text_string(text);
        text->capacity = max_u64(max_u64(2 * text->capacity, FIRST_CAPACITY), needed);
        text->bytes = memcpy(arena_alloc(text->arena, text->capacity), old, text->length);
    }
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_char(struct text *text, char byte)
{
    text_add_bytes(text, &byte, 1);
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add(text, arena_vformat(text->arena, format, arguments));
    va_end(arguments);
}
