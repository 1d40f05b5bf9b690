/**
 * @file
 * A class that was not written in Java may have a source map (JSR 45), which says what its line
 * numbers stand for. Kotlin numbers the code of inline functions past the end of the caller's file.
 */
#pragma once

#include <jvmscope/stack.h>

JVMSCOPE_BEGIN_DECLARATIONS

/** A report: where a class's source map puts one of its lines. */
struct jvmscope_mapped_line {
    const char *text;    /**< All of it: "Helpers.kt:6, inlined at Main.kt:4". */
    const char *stratum; /**< The language, such as "Kotlin" or "JSP". */
    const char *file;    /**< Without a directory. */
    /** Under its directory; NULL if that would lead out of the source paths. */
    const char *source_name;
    int line;
    /** The call that the code was inlined at, the outermost if they nest; or NULL and 0. */
    const char *call_file;
    int call_line;
};

/** NULL when there is no map, or it agrees with jvmscope_frame_file() and jvmscope_frame_line(). */
const struct jvmscope_mapped_line *jvmscope_frame_mapped_line(const jvmscope_frame *frame);
/** Its file on this machine, looked for in the session's source paths; or NULL. */
const char *jvmscope_frame_mapped_path(const jvmscope_frame *frame);

JVMSCOPE_END_DECLARATIONS
