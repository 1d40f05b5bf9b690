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
    stream_open_inline(&call->json, NULL, '{');
    stream_value_members(call, value, jvmscope_value_type(value));
    stream_close_inline(&call->json, '}');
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
