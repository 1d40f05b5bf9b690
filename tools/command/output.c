#include "command/output.h"

#include "command/spool.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void out_flush(struct output *out)
{
    if (out->used && out->spool)
        spool_add(out->spool, out->buffer, out->used);
    else if (out->used && !out->failure &&
             (fwrite(out->buffer, 1, out->used, out->file) != out->used || fflush(out->file) != 0))
        out->failure = errno ? errno : EIO;
    out->used = 0;
    out->flushes++;
}

void out_overflow(struct output *out, const char *bytes, size_t size)
{
    while (size > sizeof out->buffer - out->used) {
        size_t room = sizeof out->buffer - out->used;
        memcpy(out->buffer + out->used, bytes, room);
        out->used += room;
        out_flush(out);
        bytes += room;
        size -= room;
    }
    memcpy(out->buffer + out->used, bytes, size);
    out->used += size;
}

void out_text(struct output *out, const char *text)
{
    const char *end = text;
    while (is_printable(*end))
        end++;
    if (!*end) {
        out_bytes(out, text, (size_t)(end - text));
        return;
    }
    char *escaped = escaped_if_needed(text, JVMSCOPE_ESCAPE_CONTROLS);
    out_plain(out, escaped ? escaped : text);
    free(escaped);
}

void out_format(struct output *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    text = checked(text);
    out_plain(out, text);
    const char *newline = strrchr(text, '\n');
    if (newline)
        out->column = strlen(newline + 1);
    free(text);
}

/* Inlined, so that it divides by a constant. */
static inline __attribute__((always_inline)) void out_digits(struct output *out, uint64_t number,
                                                             unsigned base)
{
    char digits[sizeof "18446744073709551615"];
    char *end = digits + sizeof digits, *first = end;
    do
        *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    out_bytes(out, first, (size_t)(end - first));
}

void out_number(struct output *out, uint64_t number)
{
    out_digits(out, number, 10);
}

void out_address(struct output *out, uint64_t address)
{
    out_plain(out, "0x");
    out_digits(out, address, 16);
}

static const char *const sequences[] = {
    [STYLE_NONE] = "\033[0m",     [STYLE_HEADING] = "\033[1m",    [STYLE_FAINT] = "\033[2m",
    [STYLE_JAVA] = "\033[36m",    [STYLE_PLACE] = "\033[32m",     [STYLE_VALUE] = "\033[35m",
    [STYLE_CAUTION] = "\033[33m", [STYLE_PROBLEM] = "\033[1;31m",
};

enum style style_of_sequence(const char **text)
{
    for (enum style style = 0; style < COUNT_OF(sequences); style++) {
        if (starts_with(*text, sequences[style])) {
            *text += strlen(sequences[style]);
            return style;
        }
    }
    ++*text;
    return STYLE_NONE;
}

void out_style(struct output *out, enum style style)
{
    if (!out->colour)
        return;
    size_t column = out->column;
    out_plain(out, sequences[style]);
    out->column = column;
}

void out_styled(struct output *out, enum style style, const char *text)
{
    out_style(out, style);
    out_text(out, text);
    out_style(out, STYLE_NONE);
}

void out_pad(struct output *out, size_t column)
{
    static const char spaces[] = "                                                                ";
    do {
        size_t wanted = out->column < column ? column - out->column : 1;
        out_bytes(out, spaces, wanted < sizeof spaces ? wanted : sizeof spaces - 1);
    } while (out->column < column);
}

void out_newline(struct output *out)
{
    out_bytes(out, "\n", 1);
    out->column = 0;
}

char *formatted(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}
