#include "target/footprint.h"

#include "target/backend.h"

#include <stdlib.h>

void target_record(struct target *target, struct footprint *footprint)
{
    target->footprint = footprint;
    memset(target->recent, 0, sizeof target->recent);
}

void footprint_touch(struct footprint *footprint, struct window *window, addr_t address)
{
    bool ignored = footprint->ignores && footprint->ignores(footprint->context, address);
    uint64_t grain = ignored ? TARGET_PAGE_SIZE : FOOTPRINT_GRAIN;
    addr_t start = max_u64(address - address % grain, window->start);
    uint64_t skipped = start - window->start;
    *window = (struct window){start, min_u64(window->size - skipped, grain - start % grain),
                              window->bytes + skipped};
    if (ignored)
        return;
    uint64_t *grains = map_get(&footprint->pages, address / TARGET_PAGE_SIZE);
    if (!grains) {
        grains = ARENA_NEW(footprint->arena, uint64_t);
        map_put(footprint->arena, &footprint->pages, address / TARGET_PAGE_SIZE, grains);
    }
    *grains |= UINT64_C(1) << address % TARGET_PAGE_SIZE / FOOTPRINT_GRAIN;
}

bool footprint_overlaps(const struct footprint *footprint, struct range range)
{
    enum { MAX_PAGES = 1 << 20 }; /* the range may be from a damaged header */
    uint64_t first = range.start / TARGET_PAGE_SIZE;
    for (uint64_t page = first; page - first < MAX_PAGES && page * TARGET_PAGE_SIZE < range.end;
         page++)
        if (map_get(&footprint->pages, page))
            return true;
    return false;
}

void footprint_ranges(const struct footprint *footprint, struct arena *arena, range_list *ranges)
{
    SCRATCH_ARENA(scratch);
    const struct map_entry *pages = map_sorted(&footprint->pages, &scratch);
    for (const struct map_entry *page = pages; page < pages + footprint->pages.count; page++) {
        addr_t address = page->key * TARGET_PAGE_SIZE;
        for (uint64_t grains = *(const uint64_t *)page->value; grains;) {
            for (; !(grains & 1); grains >>= 1)
                address += FOOTPRINT_GRAIN;
            addr_t start = address;
            for (; grains & 1; grains >>= 1)
                address += FOOTPRINT_GRAIN;
            if (ranges->count && ranges->items[ranges->count - 1].end == start)
                ranges->items[ranges->count - 1].end = address;
            else
                LIST_ADD(arena, ranges, (struct range){start, address});
        }
    }
}

void ranges_join(range_list *ranges, uint64_t gap)
{
    if (!ranges->count)
        return;
    qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_range_starts);
    struct range *last = ranges->items;
    LIST_EACH (range, ranges) {
        if (range->start <= last->end || range->start - last->end <= gap)
            last->end = max_u64(last->end, range->end);
        else
            *++last = *range;
    }
    ranges->count = last + 1 - ranges->items;
}

static int compare_overlap(const void *key, const void *item)
{
    const struct range *wanted = key, *range = item;
    return wanted->end <= range->start ? -1 : wanted->start >= range->end;
}

bool ranges_overlap(const range_list *ranges, struct range range)
{
    return ranges->count &&
           bsearch(&range, ranges->items, ranges->count, sizeof range, compare_overlap);
}
