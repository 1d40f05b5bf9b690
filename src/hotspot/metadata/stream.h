/* HotSpot's compressed streams: line numbers, field records, debug information and oop maps. */
#pragma once

#include "base/cursor.h"

struct stream {
    struct cursor cursor;
    uint8_t bias; /* newer releases add one to each byte of an integer, so that none is zero */
};

/* Up to five bytes, each worth 64 times the one before. A byte below 192 is the last. */
static inline uint32_t stream_uint(struct stream *stream)
{
    enum { MAX_BYTES = 5, FIRST_CONTINUING_BYTE = 192, BITS_PER_BYTE = 6 };
    uint32_t sum = 0;
    for (unsigned i = 0; i < MAX_BYTES; i++) {
        uint8_t byte = cursor_u8(&stream->cursor);
        stream->cursor.failed |= byte < stream->bias;
        sum += (uint32_t)(byte - stream->bias) << (BITS_PER_BYTE * i);
        if (byte < FIRST_CONTINUING_BYTE)
            break;
    }
    return stream->cursor.failed ? 0 : sum;
}

/* The sign is in the lowest bit. */
static inline int32_t stream_int(struct stream *stream)
{
    uint32_t folded = stream_uint(stream);
    return (int32_t)((folded >> 1) ^ (0 - (folded & 1)));
}
