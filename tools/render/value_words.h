/* The one wording of a value, for the terminal, the debug adapter and gdb. */
#pragma once

#include "command/command.h"

enum { MAX_VALUE_MARKS = 5 };

struct value_words {
    const char *text;           /* the value, or what stands for one that there is not */
    const char *replaced_class; /* where the object was scalar-replaced; `text` is then NULL */
    enum style style;
    int64_t length; /* negative unless it is to be shown */
    size_t mark_count;
    struct value_mark {
        const char *text;
        enum style style;
    } marks[MAX_VALUE_MARKS];
};

#define SCALAR_REPLACED_FORMAT "<scalar-replaced %s>"
#define LENGTH_FORMAT " (length %" PRId64 ")"

struct value_words value_words(const jvmscope_value *value);
/* All of them on one line, not yet escaped. The caller frees it. NULL for lack of memory. */
char *value_line(const jvmscope_value *value);
/* "pkg.Class.method(File.java:12)", not yet escaped. The caller frees it. */
char *trace_line_text(const struct jvmscope_trace_line *line);
