/* Memory that is freed all at once. A zeroed arena is an empty one. Not thread-safe. */
#pragma once

#include "base/common.h"
#include "base/rescue.h"

#include <stdarg.h>

struct arena {
    struct arena_block *blocks;
    char *next, *end;
};

/* Zeroed, aligned memory. Never NULL: callers bound each size that comes from a target. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* For megabytes that will be filled from the start: page faults would be most of that work. */
void *arena_alloc_huge(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* Has the kernel clear memory now, for any arena that grows large before the stock is dropped. */
void arenas_stock_up(size_t size);
void arenas_drop_stock(void);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_string(struct arena *arena, const char *text);
/* Copies `length` bytes and adds the terminator. */
char *arena_substring(struct arena *arena, const char *text, size_t length);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vformat(struct arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
/* As calloc, outside any arena. Like one, it calls out_of_memory() instead of failing. */
void *zeroed_memory(size_t size) __attribute__((returns_nonnull));
/* Frees everything. The arena can be used again. */
void arena_clear(struct arena *arena);

#define ARENA_NEW(arena, type) ((type *)arena_alloc((arena), sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc((arena), sizeof(type) * (count)))
/* Declares an arena that lasts until the end of the enclosing block. */
#define SCRATCH_ARENA(name)                                                                        \
    struct arena name __attribute__((cleanup(arena_clear))) = {0};                                 \
    ON_OUT_OF_MEMORY(arena_clear, &name)
