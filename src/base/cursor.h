/*
 * Reads a block of untrusted bytes in order. A read past the end gives zero and sets `failed`,
 * which stays set, so a decoder checks once after a run of reads.
 */
#pragma once

#include "base/common.h"

#include <string.h>

struct cursor {
    const uint8_t *bytes;
    size_t size, position;
    bool failed;
};

/* NULL bytes give a cursor that has already failed. */
static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){.bytes = bytes, .size = bytes ? size : 0, .failed = !bytes};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->size - cursor->position;
}

static inline void cursor_seek(struct cursor *cursor, size_t position)
{
    cursor->failed |= position > cursor->size;
    cursor->position = min_u64(position, cursor->size);
}

/* The next `size` bytes, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *cursor, size_t size)
{
    if (!cursor->bytes || size > cursor_left(cursor)) {
        cursor->failed = true;
        cursor->position = cursor->size;
        return NULL;
    }
    cursor->position += size;
    return cursor->bytes + cursor->position - size;
}

/* Copies the next `size` bytes into a record. */
static inline bool cursor_read(struct cursor *cursor, void *record, size_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    return bytes && memcpy(record, bytes, size);
}

/* A little-endian integer of up to eight bytes. */
static inline uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    const uint8_t *bytes = cursor_take(cursor, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    return (uint8_t)cursor_uint(cursor, sizeof(uint8_t));
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    return (uint16_t)cursor_uint(cursor, sizeof(uint16_t));
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_uint(cursor, sizeof(uint32_t));
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    return cursor_uint(cursor, sizeof(uint64_t));
}
