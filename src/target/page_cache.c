/* Keeps the pages of a target whose memory has to be copied to be read. */
#include "target/backend.h"

enum {
    MAX_CACHED_PAGES = 32 * 1024,
    PAGES_BEFORE_SLABS = 256,
    SMALL_SLAB_SIZE = 248 << 10, /* eight fill one of the arena's huge pages */
    SLAB_SIZE = 32 << 20,  /* which malloc always maps anew, so that none of it is touched yet */
    MAX_FILL_PAGES = 2048, /* in one call: a longer range is fetched as it is read */
};

/* Stands in the map for a page that could not be read. */
static const uint8_t absent_page;

void page_cache_clear(struct target *target)
{
    arena_clear(&target->cache.arena);
    target->cache = (struct page_cache){0};
    memset(target->recent, 0, sizeof target->recent);
}

/* Room is used up only by pages that turn out to be there. */
static void make_room(struct page_cache *cache, size_t size)
{
    if (size <= cache->spare_size)
        return;
    if (cache->pages.count < PAGES_BEFORE_SLABS) {
        cache->spare_size = size;
        cache->spare = arena_alloc(&cache->arena, size);
    } else if (size <= SMALL_SLAB_SIZE) {
        /* Some CPUs copy slowly between pages that are not aligned alike. */
        uint8_t *bytes = arena_alloc(&cache->arena, SMALL_SLAB_SIZE + TARGET_PAGE_SIZE);
        cache->spare_size = SMALL_SLAB_SIZE;
        cache->spare = bytes + -(uintptr_t)bytes % TARGET_PAGE_SIZE;
    } else {
        cache->spare_size = SLAB_SIZE;
        cache->spare = arena_alloc_huge(&cache->arena, SLAB_SIZE);
    }
}

/* Fetches a run of pages in one call. Returns whether all of them were there. */
static bool fetch(struct target *target, uint64_t first, size_t count)
{
    struct page_cache *cache = &target->cache;
    if (cache->pages.count + count > MAX_CACHED_PAGES)
        page_cache_clear(target);
    size_t size = count * TARGET_PAGE_SIZE;
    make_room(cache, size);
    uint8_t *bytes = cache->spare;
    size_t fetched = target_copy(target, first * TARGET_PAGE_SIZE, bytes, size) / TARGET_PAGE_SIZE;
    cache->spare += fetched * TARGET_PAGE_SIZE;
    cache->spare_size -= fetched * TARGET_PAGE_SIZE;
    for (size_t i = 0; i < fetched; i++)
        map_put(&cache->arena, &cache->pages, first + i, bytes + i * TARGET_PAGE_SIZE);
    for (size_t i = 0; i < fetched && target->runs_again; i++) {
        const struct mapping *mapping = target_mapping_at(target, (first + i) * TARGET_PAGE_SIZE);
        if (!mapping || mapping->writable)
            map_put(&cache->arena, &cache->late, first + i, cache);
    }
    if (fetched < count)
        map_put(&cache->arena, &cache->pages, first + fetched, &absent_page);
    return fetched == count;
}

void page_cache_fill(struct target *target, struct range range)
{
    if (range.start >= range.end)
        return;
    uint64_t page = range.start / TARGET_PAGE_SIZE;
    uint64_t end = min_u64((range.end - 1) / TARGET_PAGE_SIZE + 1, page + MAX_FILL_PAGES);
    while (page < end) {
        size_t count = 0;
        while (page + count < end && !map_get(&target->cache.pages, page + count))
            count++;
        if (count && !fetch(target, page, count))
            return;
        page += count + 1;
    }
}

bool page_cache_window(struct target *target, addr_t address, struct window *window)
{
    uint64_t page = address / TARGET_PAGE_SIZE;
    if (!map_get(&target->cache.pages, page))
        fetch(target, page, 1);
    const uint8_t *bytes = map_get(&target->cache.pages, page);
    *window = (struct window){page * TARGET_PAGE_SIZE, TARGET_PAGE_SIZE, bytes};
    return bytes != &absent_page;
}
