/* JSON through Jansson. Long lists are streamed: only one element is in memory at a time. */
#pragma once

#include "command/output.h"

#include <jansson.h>

enum { JSON_SCHEMA = 1, MAX_STREAM_DEPTH = 8 };

struct json_stream {
    struct output *out;
    char closers[MAX_STREAM_DEPTH];
    int depth;
    bool needs_comma;
};

/* `key` is NULL inside an array and for the outermost object. */
void stream_open_object(struct json_stream *stream, const char *key);
void stream_open_array(struct json_stream *stream, const char *key);
void stream_close(struct json_stream *stream);
/* These two take over the reference. This one adds an object's members to the open object. */
void stream_members(struct json_stream *stream, json_t *object);
void stream_element(struct json_stream *stream, json_t *value);

/* For the members of every frame and value, which would take Jansson most of a command's time. */
void stream_number(struct json_stream *stream, const char *key, uint64_t number);
void stream_bool(struct json_stream *stream, const char *key, bool value);
/* Each of these leaves out a key that does not apply: NULL, address 0, false. */
void stream_text(struct json_stream *stream, const char *key, const char *text);
void stream_address(struct json_stream *stream, const char *key, uint64_t address);
void stream_flag(struct json_stream *stream, const char *key, bool flag);
/* An object or an array that stays on its line, and may be nested to any depth. */
void stream_open_inline(struct json_stream *stream, const char *key, char bracket);
void stream_close_inline(struct json_stream *stream, char bracket);

/* A string of any bytes; NULL for NULL. */
json_t *json_text(const char *text);
json_t *json_texts(const char *const *texts, size_t count);
/* "0x…" */
json_t *json_address(uint64_t address);

/* Each of these leaves out a key that does not apply: NULL, address 0, false. */
void put(json_t *object, const char *key, json_t *value);
void put_text(json_t *object, const char *key, const char *text);
void put_address(json_t *object, const char *key, uint64_t address);
void put_flag(json_t *object, const char *key, bool flag);
/* To three places. A negative number is left out. */
void put_decimal(json_t *object, const char *key, double number);
/* These two never do. */
void put_number(json_t *object, const char *key, int64_t number);
void put_bool(json_t *object, const char *key, bool value);
