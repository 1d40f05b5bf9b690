/* The records of glibc's malloc. No symbol names them, so they are found by their shapes. */
#pragma once

#include "native/native.h"

/* A chunk begins with the size of the one before, and then its own, whose low bits are flags. */
enum {
    CHUNK_SIZE_FIELD = 8,
    CHUNK_HEADER = 16,
    CHUNK_ALIGNMENT = 16,
    SMALLEST_CHUNK = 32,
    CHUNK_PREVIOUS_IN_USE = 1,
    CHUNK_MAPPED = 2,
    CHUNK_FLAGS = 7,
};

/* A run of chunks, each starting where the last one ends. */
struct malloc_heap {
    struct range chunks;
    struct range reserved;
    addr_t top; /* the free chunk that ends it; 0 in one that its arena has outgrown */
};

struct glibc_malloc {
    size_t arena_count;
    uint64_t arena_bytes; /* that they have taken from the system */
    LIST(struct malloc_heap) heaps;
    address_list fast_lists; /* the first chunks of the fastbins */
    bool counts_mapped;      /* the next was found */
    uint64_t mapped_bytes;   /* of the chunks that have mappings of their own */
};

/* False if the target does not use glibc's malloc, or lacks its records. This reads little. */
bool find_glibc_malloc(struct target *target, struct native *native, struct arena *arena,
                       struct glibc_malloc *found);
/* The file name of a library that replaces malloc, or NULL. */
const char *other_allocator(struct native *native);
