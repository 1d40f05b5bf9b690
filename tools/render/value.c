#include "render/render.h"
#include "render/value_words.h"

#include <inttypes.h>

enum { INDENT_STEP = 2, MARK_COLUMN = 28 };

static enum jvmscope_value_status note_status(struct invocation *call, const jvmscope_value *value)
{
    enum jvmscope_value_status status = jvmscope_value_status(value);
    /* C variables point anywhere, and say nothing of how whole the target is. */
    call->partial |= status == JVMSCOPE_VALUE_UNREADABLE &&
                     !(jvmscope_value_flags(value) & JVMSCOPE_VALUE_NATIVE);
    return status;
}

static void write_mark(struct output *out, enum style style, const char *text)
{
    out_pad(out, MARK_COLUMN);
    out_style(out, style);
    out_plain(out, "(");
    out_text(out, text);
    out_plain(out, ")");
    out_style(out, STYLE_NONE);
}

static void write_words_of(struct output *out, const jvmscope_value *value)
{
    struct value_words words = value_words(value);
    OWNED_TEXT replaced =
        words.text ? NULL : formatted(SCALAR_REPLACED_FORMAT, words.replaced_class);
    out_styled(out, words.style, words.text ?: replaced);
    if (words.length >= 0)
        out_format(out, LENGTH_FORMAT, words.length);
    for (size_t i = 0; i < words.mark_count; i++)
        write_mark(out, words.marks[i].style, words.marks[i].text);
}

static void write_contents(struct invocation *call, const struct jvmscope_contents *contents,
                           size_t indent)
{
    struct output *out = &call->out;
    for (size_t i = 0; i < contents->count; i++) {
        out_pad(out, indent);
        OWNED_TEXT key =
            contents->keys ? checked(value_line(contents->keys[i])) : formatted("%zu", i);
        out_plain(out, "[");
        out_text(out, key);
        out_plain(out, "] = ");
        write_value(call, contents->values[i], indent);
    }
    if (contents->truncated) {
        out_pad(out, indent);
        if (contents->size > (int64_t)contents->count)
            out_format(out, "... %zu more\n", (size_t)contents->size - contents->count);
        else
            out_format(out, "... more\n");
    }
    for (size_t i = 0; i < contents->trace_count; i++) {
        OWNED_TEXT line = trace_line_text(contents->trace[i]);
        out_pad(out, indent);
        out_plain(out, "at ");
        out_text(out, line);
        out_newline(out);
    }
    if (contents->cause) {
        out_pad(out, indent);
        out_plain(out, "cause = ");
        write_value(call, contents->cause, indent);
    }
}

void write_value(struct invocation *call, const jvmscope_value *value, size_t indent)
{
    struct output *out = &call->out;
    note_status(call, value);
    write_words_of(out, value);
    out_newline(out);

    indent += INDENT_STEP;
    const jvmscope_value *member;
    for (size_t i = 0; (member = jvmscope_value_member(value, i)); i++) {
        out_pad(out, indent);
        if (jvmscope_value_name(member))
            out_text(out, jvmscope_value_name(member));
        else
            out_format(out, "[%zu]", i);
        out_plain(out, " = ");
        write_value(call, member, indent);
    }
    unsigned flags = jvmscope_value_flags(value);
    if ((flags & JVMSCOPE_VALUE_EXPANDED) && (flags & JVMSCOPE_VALUE_TRUNCATED)) {
        out_pad(out, indent);
        if (flags & JVMSCOPE_VALUE_ARRAY)
            out_format(out, "... %zu more elements\n",
                       (size_t)jvmscope_value_length(value) - jvmscope_value_member_count(value));
        else
            out_format(out, "... more fields\n");
    }
    if (jvmscope_value_contents(value))
        write_contents(call, jvmscope_value_contents(value), indent);
}

static void stream_keyed_value(struct invocation *call, const char *key,
                               const jvmscope_value *value)
{
    stream_open_inline(&call->json, key, '{');
    stream_value_members(call, value, jvmscope_value_type(value));
    stream_close_inline(&call->json, '}');
}

static void stream_trace(struct invocation *call, const struct jvmscope_contents *contents)
{
    struct json_stream *json = &call->json;
    stream_open_inline(json, "trace", '[');
    for (size_t i = 0; i < contents->trace_count; i++) {
        const struct jvmscope_trace_line *line = contents->trace[i];
        stream_open_inline(json, NULL, '{');
        stream_text(json, "class", line->class_name);
        stream_text(json, "method", line->method);
        stream_text(json, "file", line->file);
        if (line->line)
            stream_number(json, "line", (uint64_t)line->line);
        stream_close_inline(json, '}');
    }
    stream_close_inline(json, ']');
    if (contents->cause)
        stream_keyed_value(call, "cause", contents->cause);
}

static void stream_collection(struct invocation *call, const struct jvmscope_contents *contents)
{
    struct json_stream *json = &call->json;
    if (contents->size >= 0)
        stream_number(json, "size", (uint64_t)contents->size);
    stream_flag(json, "has_more", contents->truncated);
    stream_flag(json, "changing", contents->changing);
    stream_open_inline(json, contents->keys ? "entries" : "items", '[');
    for (size_t i = 0; i < contents->count; i++) {
        if (!contents->keys) {
            stream_value(call, contents->values[i]);
            continue;
        }
        stream_open_inline(json, NULL, '{');
        stream_keyed_value(call, "key", contents->keys[i]);
        stream_keyed_value(call, "value", contents->values[i]);
        stream_close_inline(json, '}');
    }
    stream_close_inline(json, ']');
}

static void stream_object_contents(struct invocation *call, const jvmscope_value *value)
{
    struct json_stream *json = &call->json;
    unsigned flags = jvmscope_value_flags(value);
    if (jvmscope_value_length(value) >= 0 &&
        (flags & (JVMSCOPE_VALUE_ARRAY | JVMSCOPE_VALUE_TRUNCATED)))
        stream_number(json, "length", (uint64_t)jvmscope_value_length(value));
    stream_flag(json, "truncated", flags & JVMSCOPE_VALUE_TRUNCATED);
    stream_flag(json, "repeated", flags & JVMSCOPE_VALUE_REPEATED);
    stream_flag(json, "cycle", flags & JVMSCOPE_VALUE_CYCLE);
    stream_text(json, "summary", jvmscope_value_summary(value));
    const struct jvmscope_contents *contents = jvmscope_value_contents(value);
    if (contents)
        (contents->values ? stream_collection : stream_trace)(call, contents);
    if (!(flags & JVMSCOPE_VALUE_EXPANDED))
        return;
    stream_open_inline(json, flags & JVMSCOPE_VALUE_ARRAY ? "elements" : "fields", '[');
    for (size_t i = 0; i < jvmscope_value_member_count(value); i++)
        stream_value(call, jvmscope_value_member(value, i));
    stream_close_inline(json, ']');
}

void stream_value_members(struct invocation *call, const jvmscope_value *value, const char *type)
{
    unsigned flags = jvmscope_value_flags(value);
    struct json_stream *json = &call->json;
    stream_text(json, "name", jvmscope_value_name(value));
    stream_text(json, "type", type);
    if (jvmscope_value_slot(value) >= 0) {
        stream_number(json, "slot", (uint64_t)jvmscope_value_slot(value));
        stream_bool(json, "parameter", flags & JVMSCOPE_VALUE_PARAMETER);
    } else {
        stream_flag(json, "parameter", flags & JVMSCOPE_VALUE_PARAMETER);
    }
    stream_text(json, "status", jvmscope_value_status_name(note_status(call, value)));
    stream_text(json, "value", jvmscope_value_text(value));
    stream_address(json, "address", jvmscope_value_object(value));
    stream_text(json, "location", jvmscope_value_location(value));
    stream_text(json, "detail", jvmscope_value_detail(value));

    /* Kept apart, so that no script takes it for an object that exists. */
    if (flags & JVMSCOPE_VALUE_SCALAR_REPLACED)
        stream_open_inline(json, "scalar_replaced", '{');
    stream_text(json, "class", jvmscope_value_class(value));
    stream_object_contents(call, value);
    if (flags & JVMSCOPE_VALUE_SCALAR_REPLACED)
        stream_close_inline(json, '}');
}

void stream_value(struct invocation *call, const jvmscope_value *value)
{
    stream_keyed_value(call, NULL, value);
}

json_t *lock_object_json(struct invocation *call, const jvmscope_value *object)
{
    json_t *json = json_object();
    const char *text = jvmscope_value_text(object);
    const char *status = jvmscope_value_status_name(note_status(call, object));
    put_text(json, "object", text ? text : status);
    put_address(json, "address", jvmscope_value_object(object));
    put_text(json, "class", jvmscope_value_class(object));
    put_text(json, "detail", jvmscope_value_detail(object));
    return json;
}

enum jvmscope_view chosen_view(const struct invocation *call)
{
    if (option_given(call, "raw"))
        return JVMSCOPE_VIEW_FIELDS;
    return option_given(call, "json") ? JVMSCOPE_VIEW_BOTH : JVMSCOPE_VIEW_CONTENTS;
}
