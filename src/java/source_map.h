/*
 * The source map (SMAP) of JSR 45, which a class holds as its SourceDebugExtension. It leads from
 * the class's line numbers to those of the files that it was made from.
 */
#pragma once

#include "base/list.h"

struct source_map;

struct mapped_line {
    const char *stratum;     /* the language, such as "Kotlin" or "JSP" */
    const char *file;        /* without a directory */
    const char *source_name; /* under its directory; NULL if that would lead out of a source root */
    int line;
    /* Where the class's own source calls the inline function, which only Kotlin records. */
    const char *call_file; /* or NULL */
    int call_line;
};

/* NULL unless the text is a whole, well-formed map. */
const struct source_map *source_map_parse(struct arena *arena, const char *text);

/* False when the map says nothing of that line of the class. */
bool source_map_find(const struct source_map *map, uint32_t line, struct mapped_line *mapped);

/* "Helpers.kt:6, inlined at Main.kt:4" */
const char *mapped_line_text(struct arena *arena, const struct mapped_line *mapped);
