/* Buffered text with columns and colour. Whatever came from a target goes through out_text. */
#pragma once

#include "base/text.h"
#include "command/allocation.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OUTPUT_BUFFER_SIZE = 64 * 1024 };

struct output {
    FILE *file;
    struct spool *spool; /* takes the place of the file while it is set */
    bool colour;
    int failure;   /* the errno of the first write that failed */
    size_t column; /* in bytes */
    size_t used, flushes;
    char buffer[OUTPUT_BUFFER_SIZE];
};

enum style {
    STYLE_NONE,
    STYLE_HEADING,
    STYLE_FAINT,
    STYLE_JAVA,
    STYLE_PLACE,
    STYLE_VALUE,
    STYLE_CAUTION,
    STYLE_PROBLEM,
};

/* Nearly every text is all printable ASCII, which needs no call to escape it. */
static inline bool is_printable(char byte)
{
    return byte >= ' ' && byte <= '~';
}

/* Escapes control characters and invalid UTF-8. */
void out_text(struct output *out, const char *text);
/* The same, in a style. */
void out_styled(struct output *out, enum style style, const char *text);

/* These, out_bytes and out_plain write their text as it is. Only out_format's may hold newlines. */
void out_format(struct output *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
void out_number(struct output *out, uint64_t number);
void out_address(struct output *out, uint64_t address);

/* The slow half of out_bytes. */
void out_overflow(struct output *out, const char *bytes, size_t size);

static inline void out_bytes(struct output *out, const char *bytes, size_t size)
{
    out->column += size;
    if (size > sizeof out->buffer - out->used) {
        out_overflow(out, bytes, size);
        return;
    }
    memcpy(out->buffer + out->used, bytes, size);
    out->used += size;
}

static inline void out_plain(struct output *out, const char *text)
{
    out_bytes(out, text, strlen(text));
}

/* Stays in force until STYLE_NONE. */
void out_style(struct output *out, enum style style);
/* What out_style wrote at `*text`, which is moved past it. */
enum style style_of_sequence(const char **text);
/* Moves to a column, or one space on if the line is already there. */
void out_pad(struct output *out, size_t column);
void out_newline(struct output *out);
void out_flush(struct output *out);

/* A string to free(). */
char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

static inline void free_text(char **text)
{
    free(*text);
}

/* Declares a string that is freed at the end of the enclosing block. */
#define OWNED_TEXT __attribute__((cleanup(free_text))) char *
