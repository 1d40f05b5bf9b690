#include "command/json.h"

#include <jvmscope/jvmscope.h>

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* With only ASCII in it, the output is safe on a terminal too. */
enum {
    DUMP_FLAGS = JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12),
    DELETE = 0x7f
};

/* DEL is the one control character that Jansson leaves as it is. */
static int write_piece(const char *bytes, size_t size, void *out)
{
    /* Most pieces are one character of punctuation. */
    if (size == 1 && *bytes != DELETE) {
        out_bytes(out, bytes, 1);
        return 0;
    }
    for (const char *found; (found = memchr(bytes, DELETE, size));) {
        out_bytes(out, bytes, (size_t)(found - bytes));
        out_plain(out, "\\u007F");
        size -= (size_t)(found + 1 - bytes);
        bytes = found + 1;
    }
    out_bytes(out, bytes, size);
    return 0;
}

static void begin_item(struct json_stream *stream)
{
    if (stream->needs_comma)
        out_plain(stream->out, ",");
    stream->needs_comma = true;
}

static void begin_member(struct json_stream *stream, const char *key)
{
    begin_item(stream);
    out_plain(stream->out, "\"");
    out_plain(stream->out, key);
    out_plain(stream->out, "\":");
}

static void begin_element(struct json_stream *stream)
{
    begin_item(stream);
    if (stream->depth)
        out_newline(stream->out);
}

static void open_container(struct json_stream *stream, const char *key, const char *brackets)
{
    assert(stream->depth < MAX_STREAM_DEPTH);
    if (key)
        begin_member(stream, key);
    else
        begin_element(stream);
    out_bytes(stream->out, brackets, 1);
    stream->closers[stream->depth++] = brackets[1];
    stream->needs_comma = false;
}

void stream_open_object(struct json_stream *stream, const char *key)
{
    open_container(stream, key, "{}");
}

void stream_open_array(struct json_stream *stream, const char *key)
{
    open_container(stream, key, "[]");
}

void stream_close(struct json_stream *stream)
{
    out_bytes(stream->out, &stream->closers[--stream->depth], 1);
    stream->needs_comma = true;
}

void stream_members(struct json_stream *stream, json_t *object)
{
    if (json_object_size(checked(object))) {
        begin_item(stream);
        json_dump_callback(object, write_piece, stream->out, DUMP_FLAGS | JSON_EMBED);
    }
    json_decref(object);
}

void stream_number(struct json_stream *stream, const char *key, uint64_t number)
{
    begin_member(stream, key);
    out_number(stream->out, number);
}

void stream_address(struct json_stream *stream, const char *key, uint64_t address)
{
    if (!address)
        return;
    begin_member(stream, key);
    out_plain(stream->out, "\"");
    out_address(stream->out, address);
    out_plain(stream->out, "\"");
}

void stream_bool(struct json_stream *stream, const char *key, bool value)
{
    begin_member(stream, key);
    out_plain(stream->out, value ? "true" : "false");
}

void stream_flag(struct json_stream *stream, const char *key, bool flag)
{
    if (flag)
        stream_bool(stream, key, true);
}

void stream_text(struct json_stream *stream, const char *key, const char *text)
{
    if (!text)
        return;
    begin_member(stream, key);
    const char *end = text;
    while (is_printable(*end) && *end != '"' && *end != '\\')
        end++;
    if (*end) {
        json_t *string = json_text(text);
        json_dump_callback(string, write_piece, stream->out, DUMP_FLAGS);
        json_decref(string);
        return;
    }
    out_plain(stream->out, "\"");
    out_bytes(stream->out, text, (size_t)(end - text));
    out_plain(stream->out, "\"");
}

void stream_open_inline(struct json_stream *stream, const char *key, char bracket)
{
    if (key)
        begin_member(stream, key);
    else
        begin_item(stream);
    out_bytes(stream->out, &bracket, 1);
    stream->needs_comma = false;
}

void stream_close_inline(struct json_stream *stream, char bracket)
{
    out_bytes(stream->out, &bracket, 1);
    stream->needs_comma = true;
}

void stream_element(struct json_stream *stream, json_t *value)
{
    begin_element(stream);
    json_dump_callback(checked(value), write_piece, stream->out, DUMP_FLAGS);
    json_decref(value);
}

json_t *json_text(const char *text)
{
    if (!text)
        return NULL;
    char *escaped = escaped_if_needed(text, JVMSCOPE_ESCAPE_INVALID);
    json_t *string = checked(json_string_nocheck(escaped ? escaped : text));
    free(escaped);
    return string;
}

json_t *json_address(uint64_t address)
{
    char text[sizeof "0xffffffffffffffff"];
    snprintf(text, sizeof text, "0x%" PRIx64, address);
    return json_text(text);
}

void put(json_t *object, const char *key, json_t *value)
{
    if (value)
        json_object_set_new_nocheck(checked(object), key, value);
}

void put_text(json_t *object, const char *key, const char *text)
{
    put(object, key, json_text(text));
}

void put_address(json_t *object, const char *key, uint64_t address)
{
    if (address)
        put(object, key, json_address(address));
}

void put_flag(json_t *object, const char *key, bool flag)
{
    if (flag)
        put(object, key, json_true());
}

void put_number(json_t *object, const char *key, int64_t number)
{
    put(object, key, checked(json_integer(number)));
}

void put_bool(json_t *object, const char *key, bool value)
{
    put(object, key, json_boolean(value));
}

void put_decimal(json_t *object, const char *key, double number)
{
    if (number >= 0 && number < (double)(INT64_MAX / 1000))
        put(object, key, checked(json_real((double)(int64_t)(number * 1000 + 0.5) / 1000)));
}

json_t *json_texts(const char *const *texts, size_t count)
{
    json_t *array = checked(json_array());
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_text(texts[i]));
    return array;
}
