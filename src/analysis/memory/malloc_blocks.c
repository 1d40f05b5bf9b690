#include "analysis/memory/malloc_blocks.h"

#include "target/reader.h"

#include <stdlib.h>

enum { READ_AHEAD = 128 << 10, CACHE_BINS = 64, LINK_SHIFT = 12 };

struct walker {
    struct target *target;
    struct arena *arena;
    const struct residency *residency;
    size_t most_blocks;
    struct malloc_walk walk;
};

struct malloc_block *block_around(const block_list *blocks, addr_t address)
{
    size_t low = 0, high = blocks->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (blocks->items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < chunk_of(&blocks->items[low - 1]).end ? &blocks->items[low - 1] : NULL;
}

static void add_block(struct walker *in, struct range chunk)
{
    LIST_ADD(in->arena, &in->walk.blocks,
             (struct malloc_block){.address = chunk.start + CHUNK_HEADER, .size = bytes_in(chunk)});
    in->walk.totals.in_use_bytes += bytes_in(chunk);
}

static void add_free(struct walker *in, struct range chunk)
{
    in->walk.totals.free_bytes += bytes_in(chunk);
    in->walk.totals.free_resident_bytes += resident_bytes(in->residency, chunk);
}

/* Gives where it stopped, which is the heap's end unless a chunk is damaged or being changed. */
static addr_t walk_heap(struct walker *in, const struct malloc_heap *heap)
{
    struct reader reader = reader_of(in->target);
    addr_t at = heap->chunks.start, end = heap->chunks.end, fetched = 0;
    /* An outgrown heap ends with a header of size 0, and a stub of a chunk may come before that. */
    addr_t last = heap->top ?: end - CHUNK_HEADER;
    if (last < at || last >= end)
        return at;
    for (uint64_t head = read_u64(&reader, at + CHUNK_SIZE_FIELD); at < last;) {
        uint64_t size = head & ~(uint64_t)CHUNK_FLAGS;
        if (!heap->top && size == CHUNK_HEADER && at + size == last)
            return end;
        in->walk.too_many |= in->walk.blocks.count >= in->most_blocks;
        if (size < SMALLEST_CHUNK || size % CHUNK_ALIGNMENT || size > last - at ||
            head & CHUNK_MAPPED || in->walk.too_many)
            return at;
        struct range chunk = {at, at + size};
        if (size < TARGET_PAGE_SIZE && at >= fetched) {
            fetched = min_u64(at + READ_AHEAD, last);
            target_prefetch(in->target, (struct range){at, fetched});
        }
        head = read_u64(&reader, chunk.end + CHUNK_SIZE_FIELD);
        if (reader.failed)
            return at;
        (head & CHUNK_PREVIOUS_IN_USE ? add_block : add_free)(in, chunk);
        at = chunk.end;
    }
    if (heap->top)
        add_free(in, (struct range){at, end});
    return end;
}

static uint64_t mapped_chunk_size(const struct target *target, addr_t page)
{
    uint64_t header[2];
    if (target_copy(target, page, header, sizeof header) != sizeof header || header[0] ||
        header[1] % target_facts(target)->page_size != CHUNK_MAPPED)
        return 0;
    uint64_t size = header[1] - CHUNK_MAPPED;
    /* madvise or mlock may have split its mapping. */
    for (addr_t at = page; at - page < size;) {
        const struct mapping *mapping = target_mapping_at(target, at);
        if (!mapping || mapping->path || !mapping->writable)
            return 0;
        at = mapping->range.end;
    }
    return size;
}

/*
 * Other data can look like such a header, so a chunk is likelier if it meets a known edge. The
 * bounds of a collector's tables are guessed, and may take in a neighbour.
 */
enum edges_wanted { STARTS_AT_EDGE, TOUCHES_EDGE, ANYWHERE, EVEN_IN_TABLES };

struct mapped_chunks {
    range_list ranges;
    uint64_t bytes;
};

static bool ends_at_edge(const struct walker *in, const claim_list *pieces, addr_t end)
{
    return !target_mapping_at(in->target, end) || mapped_chunk_size(in->target, end) ||
           bsearch(&(struct range){.start = end}, pieces->items, pieces->count,
                   sizeof *pieces->items, compare_range_starts);
}

static struct mapped_chunks search_pieces(struct walker *in, const claim_list *pieces,
                                          enum edges_wanted wanted)
{
    struct mapped_chunks found = {0};
    uint64_t page_size = target_facts(in->target)->page_size;
    addr_t at = 0;
    LIST_EACH (piece, pieces) {
        const struct mapping *mapping = target_mapping_at(in->target, piece->range.start);
        bool is_open =
            piece->kind == PART_UNKNOWN || (piece->kind == PART_GC && wanted == EVEN_IN_TABLES);
        if (!is_open || mapping->path || !mapping->writable)
            continue;
        at = max_u64(at, align_up(piece->range.start, page_size));
        for (bool at_edge = true; at < piece->range.end && (at_edge || wanted != STARTS_AT_EDGE);) {
            uint64_t size = mapped_chunk_size(in->target, at);
            at_edge =
                size && (at_edge || wanted >= ANYWHERE || ends_at_edge(in, pieces, at + size));
            if (at_edge) {
                LIST_ADD(in->arena, &found.ranges, (struct range){at, at + size});
                found.bytes += size;
                at += size;
            } else {
                at = min_u64(next_resident(in->residency, at + page_size), piece->range.end);
            }
        }
    }
    return found;
}

/* The search widens until it has all that malloc has counted, but not past that. */
static range_list find_mapped_chunks(struct walker *in, const claim_list *pieces,
                                     const struct glibc_malloc *records)
{
    if (!records->counts_mapped)
        return search_pieces(in, pieces, TOUCHES_EDGE).ranges;
    struct mapped_chunks found = search_pieces(in, pieces, STARTS_AT_EDGE);
    for (int wanted = TOUCHES_EDGE; wanted <= EVEN_IN_TABLES && found.bytes < records->mapped_bytes;
         wanted++) {
        struct mapped_chunks more = search_pieces(in, pieces, (enum edges_wanted)wanted);
        if (more.bytes <= records->mapped_bytes)
            found = more;
    }
    return found.ranges;
}

static struct malloc_block *freed_block(const block_list *blocks, addr_t address)
{
    struct malloc_block *block = block_around(blocks, address);
    return block && block->address == address && !block->is_cached ? block : NULL;
}

/* Since glibc 2.32, a link is mixed with its own address. `offset` leads from a link to a block. */
static struct malloc_block *next_freed(struct walker *in, const struct malloc_block *block,
                                       uint64_t offset)
{
    struct reader reader = reader_of(in->target);
    addr_t link = read_pointer(&reader, block->address);
    struct malloc_block *next =
        freed_block(&in->walk.blocks, (link ^ block->address >> LINK_SHIFT) + offset)
            ?: freed_block(&in->walk.blocks, link + offset);
    return next && next->size == block->size ? next : NULL;
}

static uint64_t free_list(struct walker *in, addr_t first, uint64_t offset)
{
    uint64_t bytes = 0;
    for (struct malloc_block *block = freed_block(&in->walk.blocks, first + offset); block;
         block = next_freed(in, block, offset)) {
        block->is_cached = true;
        bytes += block->size;
        add_free(in, chunk_of(block));
    }
    in->walk.totals.in_use_bytes -= bytes;
    return bytes;
}

/* A thread's cache is a block of counts and then of lists, for each size of chunk in turn. */
static void free_thread_cache(struct walker *in, const struct malloc_block *cache,
                              size_t count_size)
{
    addr_t heads[CACHE_BINS];
    if (cache->size != CHUNK_HEADER + CACHE_BINS * count_size + sizeof heads || cache->is_cached ||
        !target_read(in->target, cache->address + CACHE_BINS * count_size, heads, sizeof heads))
        return;
    struct reader reader = reader_of(in->target);
    for (size_t i = 0; i < CACHE_BINS; i++) {
        const struct malloc_block *first =
            heads[i] ? freed_block(&in->walk.blocks, heads[i]) : NULL;
        if (!heads[i] != !read_uint(&reader, cache->address + i * count_size, count_size) ||
            (heads[i] && (!first || first->size != SMALLEST_CHUNK + i * CHUNK_ALIGNMENT)))
            return;
    }
    for (size_t i = 0; i < CACHE_BINS; i++)
        in->walk.totals.thread_cached_bytes += free_list(in, heads[i], 0);
}

static void drop_cached(struct walker *in, const struct glibc_malloc *records)
{
    block_list *blocks = &in->walk.blocks;
    LIST_EACH (first, &records->fast_lists)
        free_list(in, *first, CHUNK_HEADER);
    LIST_EACH (block, blocks) {
        free_thread_cache(in, block, sizeof(uint16_t));
        free_thread_cache(in, block, sizeof(uint8_t)); /* before glibc 2.30 */
    }
    size_t kept = 0;
    LIST_EACH (block, blocks)
        if (!block->is_cached)
            blocks->items[kept++] = *block;
    blocks->count = kept;
}

struct malloc_walk walk_malloc(struct target *target, struct arena *arena,
                               const struct glibc_malloc *records,
                               const struct residency *residency, const claim_list *pieces,
                               size_t most_blocks)
{
    struct walker in = {target, arena, residency, .most_blocks = most_blocks};
    struct malloc_totals *totals = &in.walk.totals;
    in.walk.mapped = find_mapped_chunks(&in, pieces, records);
    /* A mapped chunk stands in this list as a heap that has reserved nothing. */
    LIST(struct malloc_heap) heaps = {0};
    LIST_EACH (heap, &records->heaps)
        LIST_ADD(arena, &heaps, *heap);
    LIST_EACH (chunk, &in.walk.mapped)
        LIST_ADD(arena, &heaps, (struct malloc_heap){.chunks = *chunk});
    if (heaps.count)
        qsort(heaps.items, heaps.count, sizeof *heaps.items, compare_range_starts);

    uint64_t arena_bytes = 0, resident = 0;
    addr_t covered = 0;
    LIST_EACH (heap, &heaps) {
        struct range walked = heap->chunks;
        if (walked.start < covered)
            continue;
        covered = walked.end;
        if (heap->reserved.end) {
            walked.end = walk_heap(&in, heap);
            arena_bytes += walked.end - heap->reserved.start;
        } else {
            add_block(&in, walked);
            totals->mapped_bytes += bytes_in(walked);
        }
        resident += resident_bytes(residency, walked);
    }
    drop_cached(&in, records);
    totals->in_use_resident_bytes = resident - totals->free_resident_bytes;
    totals->skipped_bytes = records->arena_bytes - min_u64(arena_bytes, records->arena_bytes) +
                            records->mapped_bytes -
                            min_u64(totals->mapped_bytes, records->mapped_bytes);
    return in.walk;
}
