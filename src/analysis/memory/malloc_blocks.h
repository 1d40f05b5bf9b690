/* Walks glibc's malloc, for the blocks that are in use and the bytes that are free. */
#pragma once

#include "analysis/memory/glibc_arenas.h"
#include "target/residency.h"
#include "vm/ops/memory.h"

struct malloc_block {
    addr_t address; /* as malloc gave it; in a mapped chunk, memalign may have given a later one */
    uint64_t size : 62; /* of the chunk, with its header */
    bool is_cached : 1; /* freed, though its neighbour says otherwise */
    bool is_owned : 1;
};

typedef LIST(struct malloc_block) block_list;

struct malloc_totals {
    uint64_t in_use_bytes, in_use_resident_bytes;
    uint64_t free_bytes, free_resident_bytes;
    uint64_t thread_cached_bytes; /* of the free ones; malloc_info counts these as in use */
    uint64_t mapped_bytes;        /* of those in use, in mappings of their own */
    uint64_t skipped_bytes;
};

struct malloc_walk {
    block_list blocks; /* in use, by address */
    range_list mapped;
    struct malloc_totals totals;
    bool too_many; /* so the rest were skipped */
};

/* Chunks with mappings of their own are looked for in the `pieces` that are PART_UNKNOWN. */
struct malloc_walk walk_malloc(struct target *target, struct arena *arena,
                               const struct glibc_malloc *records,
                               const struct residency *residency, const claim_list *pieces,
                               size_t most_blocks);

static inline struct range chunk_of(const struct malloc_block *block)
{
    return (struct range){block->address - CHUNK_HEADER,
                          block->address - CHUNK_HEADER + block->size};
}

/* The block that an address points to or into, or NULL. */
struct malloc_block *block_around(const block_list *blocks, addr_t address);
