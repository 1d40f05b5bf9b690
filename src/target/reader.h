/*
 * A run of reads from a target. A read that fails gives zero and sets `failed`, which stays set:
 * read all that one record needs, then check once before using any of it.
 */
#pragma once

#include "target/target.h"

struct reader {
    struct target *target;
    bool failed;
    addr_t failed_at; /* of the first failure */
};

static inline struct reader reader_of(struct target *target)
{
    return (struct reader){.target = target};
}

static inline void reader_fail(struct reader *reader, addr_t address)
{
    if (!reader->failed)
        reader->failed_at = address;
    reader->failed = true;
}

/* A little-endian integer of up to eight bytes. */
static inline uint64_t read_uint(struct reader *reader, addr_t address, size_t size)
{
    uint64_t value = 0;
    if (target_read(reader->target, address, &value, size))
        return value;
    reader_fail(reader, address);
    return 0;
}

static inline uint8_t read_u8(struct reader *reader, addr_t address)
{
    return (uint8_t)read_uint(reader, address, sizeof(uint8_t));
}

static inline uint16_t read_u16(struct reader *reader, addr_t address)
{
    return (uint16_t)read_uint(reader, address, sizeof(uint16_t));
}

static inline uint32_t read_u32(struct reader *reader, addr_t address)
{
    return (uint32_t)read_uint(reader, address, sizeof(uint32_t));
}

static inline int32_t read_i32(struct reader *reader, addr_t address)
{
    return (int32_t)read_u32(reader, address);
}

static inline uint64_t read_u64(struct reader *reader, addr_t address)
{
    return read_uint(reader, address, sizeof(uint64_t));
}

static inline addr_t read_pointer(struct reader *reader, addr_t address)
{
    return read_uint(reader, address, WORD_SIZE);
}

/* A terminated string of at most MAX_C_STRING bytes, copied to the arena; "" on failure. */
const char *read_c_string(struct reader *reader, struct arena *arena, addr_t address);
