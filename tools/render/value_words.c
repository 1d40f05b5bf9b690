#include "render/value_words.h"

#include <inttypes.h>
#include <stdlib.h>

static void add_mark(struct value_words *words, enum style style, const char *text)
{
    words->marks[words->mark_count++] = (struct value_mark){text, style};
}

struct value_words value_words(const jvmscope_value *value)
{
    unsigned flags = jvmscope_value_flags(value);
    enum jvmscope_value_status status = jvmscope_value_status(value);
    struct value_words words = {
        .text = jvmscope_value_text(value), .style = STYLE_VALUE, .length = -1};
    if (!words.text) {
        bool unreadable = status == JVMSCOPE_VALUE_UNREADABLE;
        words.style = unreadable ? STYLE_PROBLEM : STYLE_FAINT;
        if (flags & JVMSCOPE_VALUE_SCALAR_REPLACED)
            words.replaced_class = jvmscope_value_class(value) ?: "object";
        else
            words.text = unreadable ? "<unreadable>" : "<optimized out>";
    }
    if (flags & (JVMSCOPE_VALUE_ARRAY | JVMSCOPE_VALUE_TRUNCATED))
        words.length = jvmscope_value_length(value);
    if (jvmscope_value_summary(value))
        add_mark(&words, STYLE_VALUE, jvmscope_value_summary(value));
    if (jvmscope_value_contents(value) && jvmscope_value_contents(value)->changing)
        add_mark(&words, STYLE_CAUTION, "caught in mid-change");
    if (jvmscope_value_detail(value))
        add_mark(&words, STYLE_FAINT, jvmscope_value_detail(value));
    if (flags & JVMSCOPE_VALUE_REPEATED)
        add_mark(&words, STYLE_FAINT, flags & JVMSCOPE_VALUE_CYCLE ? "cycle" : "shown above");
    if (status == JVMSCOPE_VALUE_ENTRY)
        add_mark(&words, STYLE_CAUTION, "on entry, from the caller");
    else if (status == JVMSCOPE_VALUE_STALE)
        add_mark(&words, STYLE_CAUTION, "stale: may be out of date");
    return words;
}

char *value_line(const jvmscope_value *value)
{
    struct value_words words = value_words(value);
    char *line = NULL;
    size_t size;
    FILE *file = open_memstream(&line, &size);
    if (!file)
        return NULL;
    if (words.text)
        fputs(words.text, file);
    else
        fprintf(file, SCALAR_REPLACED_FORMAT, words.replaced_class);
    if (words.length >= 0)
        fprintf(file, LENGTH_FORMAT, words.length);
    for (size_t i = 0; i < words.mark_count; i++)
        fprintf(file, " (%s)", words.marks[i].text);
    bool written = !ferror(file);
    if (fclose(file) == 0 && written)
        return line;
    free(line);
    return NULL;
}

char *trace_line_text(const struct jvmscope_trace_line *line)
{
    const char *file = line->file ?: "Unknown Source";
    return line->line ? formatted("%s.%s(%s:%d)", line->class_name, line->method, file, line->line)
                      : formatted("%s.%s(%s)", line->class_name, line->method, file);
}
