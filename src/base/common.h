#pragma once

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An address in the target. It is never a pointer of ours. */
typedef uint64_t addr_t;

#define ADDR_FORMAT "0x%" PRIx64
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index)                                                                  \
    __attribute__((format(printf, (format_index), (format_index) + 1)))
#define UNUSED __attribute__((unused))

/* The addresses from start up to, but not including, end. */
struct range {
    addr_t start, end;
};

static inline bool range_holds(struct range range, addr_t address)
{
    return address >= range.start && address < range.end;
}

/* For qsort, of ranges or of records that begin with one. */
static inline int compare_range_starts(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* The alignment is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}
