/* What the files of this directory share. */
#pragma once

#include "base/text.h"
#include "log/log.h"

#include <stdlib.h>

typedef LIST(char *) line_pointer_list;

/* The log's lines as the JVM wrote them, without trailing blanks. None if it is no log. */
line_pointer_list clean_lines(struct arena *arena, const uint8_t *bytes, size_t size);
/* False if the line is no frame. */
bool parse_frame(struct arena *arena, const char *line, struct logged_frame *frame);
/* `previous` is the line before, since some values follow their names' lines. */
void parse_resources(struct logged_resources *resources, const char *line, const char *previous);

/* What follows the prefix, or NULL. */
static inline const char *after(const char *line, const char *prefix)
{
    return line && *line == *prefix && starts_with(line, prefix) ? line + strlen(prefix) : NULL;
}

/* What follows the first place of the words, or NULL. */
static inline const char *beyond(const char *line, const char *words)
{
    const char *found = line ? strstr(line, words) : NULL;
    return found ? found + strlen(words) : NULL;
}

static inline const char *past_blanks(const char *text)
{
    return text ? text + strspn(text, " \t") : NULL;
}

static inline uint64_t hexadecimal(const char *text)
{
    return text ? strtoull(text, NULL, 16) : 0;
}

static inline uint64_t decimal(const char *text)
{
    return text ? strtoull(text, NULL, 10) : 0;
}

/* A copy of the text before the first of the `stops`; NULL for NULL, or if that is empty. */
static inline const char *up_to(struct arena *arena, const char *text, const char *stops)
{
    size_t length = text ? strcspn(text, stops) : 0;
    return length ? arena_substring(arena, text, length) : NULL;
}
