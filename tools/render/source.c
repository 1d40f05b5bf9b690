#include "render/source.h"

#include "render/words.h"

enum { CONTEXT = 3, MOST_LINES = 2 * CONTEXT + 1, LINE_SIZE = 512, TAB_WIDTH = 8 };

struct excerpt {
    const char *path;
    int first, current, count;
    char lines[MOST_LINES][LINE_SIZE];
};

struct source_place source_to_show(const jvmscope_frame *frame)
{
    const struct jvmscope_mapped_line *mapped = jvmscope_frame_mapped_line(frame);
    const char *path = jvmscope_frame_mapped_path(frame);
    if (path)
        return (struct source_place){mapped->source_name, path, mapped->line};
    struct source_place own = {jvmscope_frame_source_name(frame), jvmscope_frame_source_path(frame),
                               jvmscope_frame_line(frame)};
    if (!mapped)
        return own;
    if (mapped->call_file && strcmp(mapped->call_file, jvmscope_frame_file(frame) ?: "") == 0)
        return (struct source_place){own.name, own.path, mapped->call_line};
    /* A JSP's class has a source of its own, with such a line. Kotlin's has none. */
    if (own.path && strcmp(mapped->stratum, "Kotlin") != 0)
        return own;
    return (struct source_place){mapped->source_name, NULL, mapped->line};
}

/* To compilers, a carriage return alone ends a line too. */
static int next_character(FILE *file)
{
    int next = getc(file);
    if (next != '\r')
        return next;
    if ((next = getc(file)) != '\n')
        ungetc(next, file);
    return '\n';
}

/* Expands tabs, and ends a long line with "...". Returns false at the end of the file. */
static bool read_line(FILE *file, char line[LINE_SIZE])
{
    static const char cut[] = "...";
    size_t length = 0;
    int next;
    while ((next = next_character(file)) != EOF && next != '\n') {
        size_t width = next == '\t' ? TAB_WIDTH - length % TAB_WIDTH : 1;
        for (; width && length < LINE_SIZE - 1; width--)
            line[length++] = (char)(next == '\t' ? ' ' : next);
        if (width)
            memcpy(line + LINE_SIZE - sizeof cut, cut, sizeof cut);
    }
    line[length] = '\0';
    return length || next != EOF;
}

/* Returns false when there is no such file, or it is too short to be the right one. */
static bool read_around(const char *path, int line, struct excerpt *excerpt)
{
    *excerpt = (struct excerpt){
        .path = path, .first = line > CONTEXT ? line - CONTEXT : 1, .current = line};
    FILE *file = line > 0 && excerpt->path ? fopen(excerpt->path, "re") : NULL;
    if (!file)
        return false;
    for (int64_t number = 1;
         number - line <= CONTEXT && read_line(file, excerpt->lines[excerpt->count]); number++)
        excerpt->count += number >= excerpt->first;
    fclose(file);
    return excerpt->count > line - excerpt->first;
}

static bool read_excerpt(const jvmscope_frame *frame, struct excerpt *excerpt)
{
    struct source_place place = source_to_show(frame);
    return read_around(place.path, place.line, excerpt);
}

void write_source(struct output *out, const jvmscope_frame *frame)
{
    struct excerpt excerpt;
    if (!read_excerpt(frame, &excerpt))
        return;
    write_section(out, "Source in ");
    out_styled(out, STYLE_HEADING, excerpt.path);
    out_newline(out);
    for (int i = 0; i < excerpt.count; i++) {
        bool current = excerpt.first + i == excerpt.current;
        out_styled(out, STYLE_CAUTION, current ? "=> " : "   ");
        out_format(out, "%5d  ", excerpt.first + i);
        out_styled(out, current ? STYLE_HEADING : STYLE_NONE, excerpt.lines[i]);
        out_newline(out);
    }
}

void stream_source(struct json_stream *json, const jvmscope_frame *frame)
{
    struct excerpt excerpt;
    if (!read_excerpt(frame, &excerpt))
        return;
    json_t *source = json_object(), *lines = json_array();
    for (int i = 0; i < excerpt.count; i++)
        json_array_append_new(lines, json_text(excerpt.lines[i]));
    put_text(source, "path", excerpt.path);
    put_number(source, "first_line", excerpt.first);
    put_number(source, "line", excerpt.current);
    put(source, "lines", lines);
    stream_members(json, json_pack("{so}", "source", source));
}
