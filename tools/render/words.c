#include "render/words.h"

#include <inttypes.h>

enum { MEANING_COLUMN = 39, REGISTER_VALUE_COLUMN = 8, REGISTER_MEANING_COLUMN = 30 };

void write_section(struct output *out, const char *title)
{
    out_newline(out);
    out_styled(out, STYLE_HEADING, title);
}

static void write_word(struct output *out, const struct jvmscope_word *word)
{
    if (word->name) {
        out_plain(out, "  ");
        out_text(out, word->name);
        out_pad(out, REGISTER_VALUE_COLUMN);
    } else {
        out_format(out, "  0x%-13" PRIx64, word->address);
    }
    if (word->readable)
        out_format(out, "0x%016" PRIx64, word->value);
    else
        out_styled(out, STYLE_PROBLEM, "<unreadable>");
    if (word->meaning || word->points_to)
        out_pad(out, word->name ? REGISTER_MEANING_COLUMN : MEANING_COLUMN);
    if (word->meaning)
        out_styled(out, STYLE_JAVA, word->meaning);
    if (word->points_to) {
        out_styled(out, STYLE_FAINT, word->meaning ? " -> " : "-> ");
        out_styled(out, STYLE_FAINT, jvmscope_explanation_text(word->points_to));
    }
    out_newline(out);
}

void write_words(struct output *out, const char *title, const struct jvmscope_word *const *words,
                 size_t count)
{
    if (!count)
        return;
    write_section(out, title);
    out_newline(out);
    for (size_t i = 0; i < count; i++)
        write_word(out, words[i]);
}

void put_points_to(json_t *object, const struct jvmscope_word *word)
{
    if (word->points_to)
        put_text(object, "points_to", jvmscope_explanation_text(word->points_to));
}

void stream_registers(struct json_stream *json, const struct jvmscope_frame_layout *layout)
{
    json_t *values = json_object(), *details = json_object();
    for (size_t i = 0; i < layout->register_count; i++) {
        const struct jvmscope_word *word = layout->registers[i];
        /* An error log supplies the names, and a key has to be valid UTF-8. */
        OWNED_TEXT escaped = escaped_if_needed(word->name, JVMSCOPE_ESCAPE_INVALID);
        const char *name = escaped ?: word->name;
        put(values, name, json_address(word->value));
        if (!word->meaning && !word->points_to)
            continue;
        json_t *detail = json_object();
        put_text(detail, "meaning", word->meaning);
        put_points_to(detail, word);
        put(details, name, detail);
    }
    stream_members(json, json_pack("{soso}", "registers", values, "register_details", details));
}
