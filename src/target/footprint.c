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

void footprint_ranges(const struct footprint *footprint, struct arena *arena, range_list *ranges)
{
    for (size_t i = 0; i < footprint->pages.capacity; i++) {
        const struct map_entry *page = &footprint->pages.entries[i];
        addr_t address = page->key * TARGET_PAGE_SIZE;
        for (uint64_t grains = page->value ? *(const uint64_t *)page->value : 0; grains;) {
            for (; !(grains & 1); grains >>= 1)
                address += FOOTPRINT_GRAIN;
            addr_t start = address;
            for (; grains & 1; grains >>= 1)
                address += FOOTPRINT_GRAIN;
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
