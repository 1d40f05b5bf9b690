#include "target/live/held_memory.h"

#include <stdlib.h>

static int compare_starts(const void *left, const void *right)
{
    const struct window *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

void held_memory_sort(struct held_memory *held)
{
    if (held->parts.count)
        qsort(held->parts.items, held->parts.count, sizeof(struct window), compare_starts);
    LIST_EACH (part, &held->parts)
        held->longest = max_u64(held->longest, part->size);
}

void held_memory_overlay(const struct held_memory *held, addr_t address, uint8_t *buffer,
                         size_t size)
{
    addr_t earliest = address - min_u64(address, held->longest);
    size_t low = 0, high = held->parts.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (held->parts.items[middle].start < earliest)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < held->parts.count && held->parts.items[low].start < address + size; low++) {
        const struct window *part = &held->parts.items[low];
        addr_t start = max_u64(part->start, address);
        addr_t end = min_u64(part->start + part->size, address + size);
        if (start < end)
            memcpy(buffer + (start - address), part->bytes + (start - part->start), end - start);
    }
}
