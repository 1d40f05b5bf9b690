/* One line of a log's stack. Its first letter says what kind of frame it is. */
#include "log/lines.h"

#include <ctype.h>

static const char *last_of(const char *text, const char *words)
{
    const char *last = NULL;
    for (const char *found = text; (found = strstr(found, words)); found++)
        last = found;
    return last;
}

/* "[libc.so.6+0x14d667]  memcpy+0xb57  (file.c:12)", with or without the later parts; or "0x…". */
static bool parse_native(struct arena *arena, const char *text, struct logged_frame *frame)
{
    struct logged_place *place = &frame->place;
    const char *end = after(text, "[") ? strchr(text, ']') : NULL;
    if (!end) {
        frame->pc = hexadecimal(text);
        return after(text, "0x");
    }
    const char *module = arena_substring(arena, text + 1, (size_t)(end - text - 1));
    const char *offset = last_of(module, "+0x");
    if (!offset)
        return false;
    place->module = arena_substring(arena, module, (size_t)(offset - module));
    place->offset = hexadecimal(offset + 1);
    const char *name = past_blanks(end + 1), *distance = last_of(name, "+0x");
    if (!distance || distance == name)
        return true;
    place->function = arena_substring(arena, name, (size_t)(distance - name));
    place->distance = hexadecimal(distance + 1);
    const char *source = beyond(distance, " ("), *colon = source ? strrchr(source, ':') : NULL;
    if (colon && isdigit((uint8_t)colon[1])) {
        place->file = arena_substring(arena, source, (size_t)(colon - source));
        place->line = (int)min_u64(decimal(colon + 1), INT32_MAX);
    }
    return true;
}

/* "pkg.Class.name(I)V". Gives what follows it, or NULL. */
static const char *parse_method(struct arena *arena, const char *text, struct logged_frame *frame)
{
    const char *open = strchr(text, '('), *close = open ? strchr(open, ')') : NULL;
    const char *dot = close ? memrchr(text, '.', (size_t)(open - text)) : NULL;
    if (!dot || memchr(text, ' ', (size_t)(dot - text)))
        return NULL;
    const char *end = close + 1 + strspn(close + 1, "[");
    end = *end == 'L' ? strchr(end, ';') : isupper((uint8_t)*end) ? end : NULL;
    if (!end)
        return NULL;
    frame->class = arena_substring(arena, text, (size_t)(dot - text));
    frame->method = arena_substring(arena, dot + 1, (size_t)(open - dot - 1));
    frame->descriptor = arena_substring(arena, open, (size_t)(end + 1 - open));
    return end + 1;
}

/* "473% C2 METHOD (22 bytes) @ 0x…". A native method has no bytes, and JDK 6 only the method. */
static bool parse_compiled(struct arena *arena, const char *text, struct logged_frame *frame)
{
    for (size_t length; text[length = strcspn(text, " .")] == ' ';
         text = past_blanks(text + length)) {
        char *word = arena_substring(arena, text, length);
        frame->osr |= ends_with(word, "%");
        for (char *letter = word; *letter; letter++)
            *letter = (char)toupper((uint8_t)*letter);
        frame->tier = isalpha((uint8_t)*word) ? word : frame->tier;
    }
    const char *rest = parse_method(arena, text, frame);
    frame->kind = beyond(rest, " (0 bytes)") ? FRAME_NATIVE_METHOD : FRAME_COMPILED;
    /* A line that was cut inside the address has no bracket after it. */
    frame->pc = beyond(rest, " [0x") ? hexadecimal(beyond(rest, " @ ")) : 0;
    return rest;
}

bool parse_frame(struct arena *arena, const char *line, struct logged_frame *frame)
{
    *frame = (struct logged_frame){.bci = NO_BCI};
    if (!*line || line[1] != ' ')
        return false;
    const char *text = past_blanks(line + 1);
    switch (*line) {
    case 'C':
    case 'V':
        return parse_native(arena, text, frame);
    case 'A':
    case 'J':
        return parse_compiled(arena, text, frame);
    case 'j':
        frame->kind = FRAME_INTERPRETED;
        text = parse_method(arena, text, frame);
        if (after(text, "+") && isdigit((uint8_t)text[1]))
            frame->bci = (int32_t)min_u64(decimal(text + 1), UINT16_MAX);
        return text;
    case 'v':
        frame->kind = FRAME_STUB;
        text = after(text, "~") ?: text;
        text = after(text, "StubRoutines::") ?: text;
        const char *address = last_of(text, " 0x");
        frame->pc = hexadecimal(address);
        frame->place.function =
            arena_substring(arena, text, address ? (size_t)(address - text) : strlen(text));
        return true;
    default:
        return false;
    }
}
