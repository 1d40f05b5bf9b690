#include "java/strings.h"

#include "base/text.h"

enum { REPLACEMENT_CHARACTER = 0xfffd };

static bool is_continuation(const uint8_t *bytes, size_t size, size_t index)
{
    return index < size && (bytes[index] & 0xc0) == 0x80;
}

struct java_string java_string_from_modified_utf8(struct arena *arena, const uint8_t *bytes,
                                                  size_t size)
{
    uint16_t *units = ARENA_ARRAY(arena, uint16_t, size);
    size_t length = 0;
    for (size_t i = 0; i < size;) {
        unsigned unit = bytes[i++];
        if ((unit & 0xe0) == 0xc0 && is_continuation(bytes, size, i)) {
            unit = (unit & 0x1f) << 6 | (bytes[i] & 0x3f);
            i += 1;
        } else if ((unit & 0xf0) == 0xe0 && is_continuation(bytes, size, i) &&
                   is_continuation(bytes, size, i + 1)) {
            unit = (unit & 0x0f) << 12 | (bytes[i] & 0x3f) << 6 | (bytes[i + 1] & 0x3f);
            i += 2;
        } else if (unit >= 0x80) {
            unit = REPLACEMENT_CHARACTER;
        }
        units[length++] = (uint16_t)unit;
    }
    return (struct java_string){.units = units, .length = length, .full_length = length};
}

static bool is_surrogate(uint32_t code_point)
{
    return code_point >= 0xd800 && code_point <= 0xdfff;
}

/* Takes one code point, or one lone surrogate. */
static uint32_t next_code_point(struct java_string string, size_t *index)
{
    uint32_t unit = string.units[(*index)++];
    if ((unit & 0xfc00) != 0xd800 || *index == string.length ||
        (string.units[*index] & 0xfc00) != 0xdc00)
        return unit;
    return 0x10000 + ((unit & 0x3ff) << 10 | (string.units[(*index)++] & 0x3ff));
}

static void add_utf8(struct text *text, uint32_t code_point)
{
    static const uint8_t first_byte[] = {0x00, 0xc0, 0xe0, 0xf0};
    unsigned extra = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    char bytes[4];
    for (unsigned i = extra; i > 0; i--, code_point >>= 6)
        bytes[i] = (char)(0x80 | (code_point & 0x3f));
    bytes[0] = (char)(first_byte[extra] | code_point);
    text_add_bytes(text, bytes, extra + 1);
}

const char *java_string_to_utf8(struct arena *arena, struct java_string string)
{
    struct text text = {.arena = arena};
    for (size_t i = 0; i < string.length;) {
        uint32_t code_point = next_code_point(string, &i);
        if (code_point == 0 || is_surrogate(code_point))
            text_format(&text, "\\u%04x", code_point);
        else
            add_utf8(&text, code_point);
    }
    return text_string(&text);
}

const char *java_name_to_utf8(struct arena *arena, const uint8_t *bytes, size_t size)
{
    size_t plain = 0;
    while (plain < size && bytes[plain] > 0 && bytes[plain] < 0x80)
        plain++;
    if (plain == size)
        return arena_substring(arena, (const char *)bytes, size);
    return java_string_to_utf8(arena, java_string_from_modified_utf8(arena, bytes, size));
}

/* C0, DEL, C1, the line and paragraph separators, and the marks that reorder text. */
static bool is_control_character(uint32_t code_point)
{
    return code_point < 0x20 || (code_point >= 0x7f && code_point <= 0x9f) ||
           code_point == 0x061c || code_point == 0x200e || code_point == 0x200f ||
           (code_point >= 0x2028 && code_point <= 0x202e) ||
           (code_point >= 0x2066 && code_point <= 0x2069);
}

/* The letter of the short escape that Java source has for a character, or 0. */
static char short_escape(uint32_t code_point)
{
    switch (code_point) {
    case '\b':
        return 'b';
    case '\t':
        return 't';
    case '\n':
        return 'n';
    case '\f':
        return 'f';
    case '\r':
        return 'r';
    default:
        return 0;
    }
}

static void add_visible(struct text *text, uint32_t code_point)
{
    if (short_escape(code_point))
        text_add_bytes(text, (char[]){'\\', short_escape(code_point)}, 2);
    else if (is_control_character(code_point) || is_surrogate(code_point))
        text_format(text, "\\u%04x", code_point);
    else
        add_utf8(text, code_point);
}

const char *java_string_quote(struct arena *arena, struct java_string string, char quote)
{
    struct text text = {.arena = arena};
    text_add_char(&text, quote);
    for (size_t i = 0; i < string.length;) {
        uint32_t code_point = next_code_point(string, &i);
        if (code_point == '\\' || code_point == (uint32_t)quote)
            text_add_char(&text, '\\');
        add_visible(&text, code_point);
    }
    text_add_char(&text, quote);
    return text_string(&text);
}

/* The length of the well-formed UTF-8 sequence that starts a terminated string, or 0. */
static size_t decode_utf8(const uint8_t *bytes, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    if (bytes[0] < 0x80) {
        *code_point = bytes[0];
        return 1;
    }
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t extra = 1 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    *code_point = bytes[0] & (0x3f >> extra);
    for (size_t i = 1; i <= extra; i++) {
        if (!is_continuation(bytes, extra + 1, i))
            return 0;
        *code_point = *code_point << 6 | (bytes[i] & 0x3f);
    }
    bool valid =
        *code_point >= smallest[extra] && *code_point <= 0x10ffff && !is_surrogate(*code_point);
    return valid ? extra + 1 : 0;
}

const char *escape_text(struct arena *arena, const char *string, enum escape_mode mode)
{
    const uint8_t *next = (const uint8_t *)string;
    while (*next >= ' ' && *next < 0x7f)
        next++;
    if (!*next)
        return string;

    struct text text = {.arena = arena};
    text_add_bytes(&text, string, (size_t)((const char *)next - string));
    while (*next) {
        uint32_t code_point;
        size_t length = decode_utf8(next, &code_point);
        if (!length)
            text_format(&text, "\\x%02x", *next++);
        else if (mode == ESCAPE_CONTROLS)
            add_visible(&text, code_point);
        else
            add_utf8(&text, code_point);
        next += length;
    }
    return text_string(&text);
}

const char *quote_text(struct arena *arena, const char *raw, char mark)
{
    struct text text = {.arena = arena};
    for (; *raw; raw++) {
        if (*raw == mark || *raw == '\\')
            text_add_char(&text, '\\');
        text_add_char(&text, *raw);
    }
    return arena_format(arena, "%c%s%c", mark,
                        escape_text(arena, text_string(&text), ESCAPE_CONTROLS), mark);
}
