#include "java/source_map.h"

#include "base/map.h"
#include "base/text.h"

#include <ctype.h>

/* A class has no more line numbers than this. */
enum { MAX_RANGES = 1 << 16 };

struct source_file {
    const char *name, *source_name;
};

/* `count` lines of a file from `first` on, each of which became `step` lines from `output` on. */
struct line_range {
    uint32_t file, first, count, output, step;
};

struct stratum {
    const char *name;
    struct map files; /* by id */
    LIST(struct line_range) ranges;
};

struct source_map {
    struct stratum source, calls;
};

struct parser {
    struct arena *arena;
    char *rest;
    struct stratum *stratum; /* NULL within one that is of no use */
    uint32_t file;           /* of the last range, which the next may leave out */
};

/* Without the blanks around it. NULL at the end of the text. */
static char *next_line(struct parser *in)
{
    if (!*in->rest)
        return NULL;
    char *line = in->rest + strspn(in->rest, " \t"), *end = line + strcspn(line, "\r\n");
    in->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    while (end > line && isblank((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return line;
}

static bool take_number(const char **text, uint32_t *number)
{
    const char *start = *text + strspn(*text, " \t"), *next = start;
    uint64_t value = 0;
    for (; isdigit((unsigned char)*next) && value <= INT32_MAX; next++)
        value = 10 * value + (uint64_t)(*next - '0');
    *text = next + strspn(next, " \t");
    *number = (uint32_t)value;
    return next > start && value <= INT32_MAX;
}

static bool take_optional(const char **text, char mark, uint32_t *number)
{
    if (**text != mark)
        return true;
    ++*text;
    return take_number(text, number);
}

/* FIRST[#FILE][,COUNT]:OUTPUT[,STEP] */
static bool add_range(struct parser *in, const char *text)
{
    struct line_range range = {.count = 1, .step = 1};
    if (!take_number(&text, &range.first) || !take_optional(&text, '#', &in->file) ||
        !take_optional(&text, ',', &range.count) || *text != ':' ||
        !take_optional(&text, ':', &range.output) || !take_optional(&text, ',', &range.step) ||
        *text || (uint64_t)range.first + range.count > INT32_MAX)
        return false;
    range.file = in->file;
    LIST_ADD(in->arena, &in->stratum->ranges, range);
    return in->stratum->ranges.count <= MAX_RANGES;
}

static bool stays_below(const char *path)
{
    return path[0] != '/' && !starts_with(path, "../") && !strstr(path, "/../") &&
           !equals(basename(path), "..");
}

/* "ID NAME", or "+ ID NAME" and a path on the next line. Kotlin's path ends in a class's name. */
static bool add_file(struct parser *in, const char *text)
{
    bool has_path = *text == '+';
    uint32_t id;
    text += has_path;
    if (!take_number(&text, &id) || !*text)
        return false;
    const char *path = has_path ? next_line(in) : text;
    if (!path)
        return false;
    struct source_file file = {.name = basename(text)};
    const char *whole =
        arena_format(in->arena, "%.*s%s", (int)(basename(path) - path), path, file.name);
    file.source_name = stays_below(whole) ? whole : NULL;
    map_put(in->arena, &in->stratum->files, id, arena_copy(in->arena, &file, sizeof file));
    return *file.name;
}

/* The class's own lines are the stratum "Java". If that is the default, the first other serves. */
static void begin_stratum(struct parser *in, struct source_map *map, const char *name,
                          const char *usual)
{
    in->stratum = equals(name, "KotlinDebug")                    ? &map->calls
                  : equals(name, usual) != equals(usual, "Java") ? &map->source
                                                                 : NULL;
    if (in->stratum && in->stratum->name)
        in->stratum = NULL;
    if (in->stratum)
        in->stratum->name = name;
    in->file = 0;
}

const struct source_map *source_map_parse(struct arena *arena, const char *text)
{
    struct parser in = {.arena = arena, .rest = arena_string(arena, text)};
    const char *magic = next_line(&in);
    const char *usual = next_line(&in) ? next_line(&in) : NULL; /* after the generated file */
    if (!usual || !equals(magic, "SMAP"))
        return NULL;
    struct source_map *map = ARENA_NEW(arena, struct source_map);
    char section = 0;
    /* Older Kotlin compilers end each stratum with "*E", and go on. */
    for (const char *line; (line = next_line(&in));) {
        if (line[0] == '*') {
            section = line[1];
            if (section == 'O') /* an embedded map, which should have been resolved */
                return NULL;
            if (section == 'S')
                begin_stratum(&in, map, line + 2 + strspn(line + 2, " \t"), usual);
        } else if (*line && in.stratum) {
            if ((section == 'F' && !add_file(&in, line)) ||
                (section == 'L' && !add_range(&in, line)))
                return NULL;
        }
    }
    return section == 'E' ? map : NULL;
}

static const struct line_range *range_at(const struct stratum *stratum, uint32_t line)
{
    LIST_EACH (range, &stratum->ranges)
        if (line >= range->output && line - range->output < (uint64_t)range->count * range->step)
            return range;
    return NULL;
}

bool source_map_find(const struct source_map *map, uint32_t line, struct mapped_line *mapped)
{
    const struct line_range *range = range_at(&map->source, line);
    const struct source_file *file = range ? map_get(&map->source.files, range->file) : NULL;
    if (!file || !range->first)
        return false;
    *mapped =
        (struct mapped_line){.stratum = map->source.name,
                             .file = file->name,
                             .source_name = file->source_name,
                             .line = (int)(range->first + (line - range->output) / range->step)};
    /* A range here is one call, even where an older compiler gave it a count instead of a step. */
    range = range_at(&map->calls, line);
    file = range && range->first ? map_get(&map->calls.files, range->file) : NULL;
    if (file) {
        mapped->call_file = file->name;
        mapped->call_line = (int)range->first;
    }
    return true;
}

const char *mapped_line_text(struct arena *arena, const struct mapped_line *mapped)
{
    if (!mapped->call_file)
        return arena_format(arena, "%s:%d", mapped->file, mapped->line);
    return arena_format(arena, "%s:%d, inlined at %s:%d", mapped->file, mapped->line,
                        mapped->call_file, mapped->call_line);
}
