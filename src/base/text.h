/* Builds a string in an arena. Start with `struct text text = {.arena = arena}`. */
#pragma once

#include "base/arena.h"

#include <string.h>

struct text {
    struct arena *arena;
    char *bytes;
    size_t length, capacity;
};

void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_add_char(struct text *text, char byte);
void text_format(struct text *text, const char *format, ...) PRINTF_LIKE(2);

static inline const char *text_string(const struct text *text)
{
    return text->bytes ? text->bytes : "";
}

static inline bool equals(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), suffix_length = strlen(suffix);
    return length >= suffix_length && equals(string + length - suffix_length, suffix);
}

static inline const char *file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
