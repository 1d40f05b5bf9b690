#include "hotspot/code/scope_values.h"

enum tag {
    TAG_LOCATION,
    TAG_INT,
    TAG_OOP,
    TAG_LONG,
    TAG_DOUBLE,
    TAG_OBJECT,
    TAG_OBJECT_ID,
    TAG_BOX,
    TAG_MARKER,
    TAG_MERGE,
};

enum { TYPE_MASK = 15, IN_REGISTER = 16, OFFSET_SHIFT = 5 };
enum { TYPE_INVALID, TYPE_NORMAL, TYPE_OOP, TYPE_INT_IN_LONG, TYPE_LONG, TYPE_DOUBLE = 6 };
enum { MAX_NESTING = 512 };

static const struct scope_value dead = {.kind = SCOPE_DEAD};

static const struct scope_value *decode_value(struct scope_decoder *decoder, unsigned depth);

static struct scope_value decode_location(struct scope_decoder *decoder)
{
    uint32_t location = stream_uint(&decoder->stream), type = location & TYPE_MASK;
    struct scope_value value = {.kind = location & IN_REGISTER ? SCOPE_REGISTER : SCOPE_STACK,
                                .number = location >> OFFSET_SHIFT};
    if (type == TYPE_OOP || type == decoder->narrow_oop_type)
        value.holds = type == TYPE_OOP ? HOLDS_OOP : HOLDS_NARROW_OOP;
    else if (type != TYPE_NORMAL && type != TYPE_INT_IN_LONG && type != TYPE_LONG &&
             type != TYPE_DOUBLE)
        return dead;
    return value;
}

/* A double's halves are stored back to front, as their low bits are mostly zero. */
static uint64_t reversed_half(struct stream *stream)
{
    uint32_t stored = stream_uint(stream), bits = 0;
    for (unsigned i = 0; i < 32; i++, stored >>= 1)
        bits = bits << 1 | (stored & 1);
    return bits;
}

static void decode_parts(struct scope_decoder *decoder, uint32_t count, unsigned depth,
                         scope_value_list *parts)
{
    for (uint32_t i = 0; i < count && !decoder->stream.cursor.failed; i++)
        LIST_ADD(decoder->arena, parts, decode_value(decoder, depth + 1));
}

static void decode_object(struct scope_decoder *decoder, enum tag tag, unsigned depth,
                          struct scope_value *value)
{
    struct stream *stream = &decoder->stream;
    value->kind = tag == TAG_MERGE ? SCOPE_MERGE : SCOPE_OBJECT;
    map_put(decoder->arena, &decoder->objects, stream_uint(stream), value);
    /* A VM that has merges puts a boolean here. The tag of the class that follows is neither. */
    struct cursor ahead = stream->cursor;
    if (tag != TAG_MERGE && cursor_u8(&ahead) <= 1)
        stream->cursor = ahead;
    decode_parts(decoder, tag == TAG_MERGE ? 2 : 1, depth, &value->parts);
    decode_parts(decoder, stream_uint(stream), depth, &value->parts);
}

static const struct scope_value *decode_value(struct scope_decoder *decoder, unsigned depth)
{
    struct stream *stream = &decoder->stream;
    enum tag tag = stream_uint(stream);
    if (tag == TAG_OBJECT_ID) {
        const struct scope_value *object = map_get(&decoder->objects, stream_uint(stream));
        stream->cursor.failed |= !object && !decoder->lacks_objects;
        return object ? object : &dead;
    }
    stream->cursor.failed |= tag > TAG_MERGE || depth > MAX_NESTING;
    if (stream->cursor.failed || tag == TAG_MARKER)
        return &dead;

    struct scope_value *value = ARENA_NEW(decoder->arena, struct scope_value);
    value->kind = SCOPE_NUMBER;
    if (tag == TAG_LOCATION) {
        *value = decode_location(decoder);
    } else if (tag == TAG_INT) {
        value->number = (uint64_t)stream_int(stream);
    } else if (tag == TAG_OOP) {
        *value = (struct scope_value){.kind = SCOPE_OOP, .number = stream_uint(stream)};
    } else if (tag == TAG_LONG) {
        value->number = (uint32_t)stream_int(stream);
        value->number |= (uint64_t)stream_int(stream) << 32;
    } else if (tag == TAG_DOUBLE) {
        value->number = reversed_half(stream) << 32;
        value->number |= reversed_half(stream);
    } else {
        decode_object(decoder, tag, depth, value);
    }
    return value;
}

static uint32_t begin_list(struct scope_decoder *decoder, uint32_t offset)
{
    if (!offset)
        return 0;
    cursor_seek(&decoder->stream.cursor, offset);
    return stream_uint(&decoder->stream);
}

bool decode_scope_values(struct scope_decoder *decoder, uint32_t offset, scope_value_list *values)
{
    decode_parts(decoder, begin_list(decoder, offset), 0, values);
    return !decoder->stream.cursor.failed;
}

bool decode_scope_monitors(struct scope_decoder *decoder, uint32_t offset,
                           scope_monitor_list *monitors)
{
    uint32_t count = begin_list(decoder, offset);
    for (uint32_t i = 0; i < count && !decoder->stream.cursor.failed; i++) {
        struct scope_monitor monitor = {.record = decode_location(decoder)};
        monitor.owner = decode_value(decoder, 0);
        monitor.eliminated = cursor_u8(&decoder->stream.cursor);
        LIST_ADD(decoder->arena, monitors, monitor);
    }
    return !decoder->stream.cursor.failed;
}
