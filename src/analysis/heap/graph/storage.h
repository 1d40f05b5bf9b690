/* The graph's large arrays: in memory, or in private temporary files where that would run short. */
#pragma once

#include "base/error.h"

enum { MAX_STORED_ARRAYS = 16 };

/* A zeroed one uses memory. */
struct storage {
    bool in_files;
    struct stored_array {
        void *bytes;
        size_t size;
    } arrays[MAX_STORED_ARRAYS];
};

/* Chooses the place for about so many bytes. It fails if neither has the room. */
bool storage_plan(struct storage *storage, uint64_t bytes, struct error *error);
/* Zeroed. Only the pages that are used take memory. */
void *storage_take(struct storage *storage, uint64_t size) __attribute__((returns_nonnull));
void storage_release(struct storage *storage, void *array);
void storage_close(struct storage *storage);

#define STORED_ARRAY(storage, type, count)                                                         \
    ((type *)storage_take((storage), sizeof(type) * (uint64_t)(count)))

static inline uint64_t *stored_bits(struct storage *storage, uint64_t count)
{
    return STORED_ARRAY(storage, uint64_t, count / 64 + 1);
}

static inline bool has_bit(const uint64_t *bits, uint64_t index)
{
    return bits[index / 64] >> index % 64 & 1;
}

static inline void set_bit(uint64_t *bits, uint64_t index)
{
    bits[index / 64] |= UINT64_C(1) << index % 64;
}
