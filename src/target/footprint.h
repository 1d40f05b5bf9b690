/* Which parts of a target's memory have been read. */
#pragma once

#include "base/map.h"
#include "target/target.h"

enum { FOOTPRINT_GRAIN = TARGET_PAGE_SIZE / 64 };

struct footprint {
    struct arena *arena;
    struct map pages; /* by page number: a word with one bit for each grain */
    /* Optional: says which reads to leave out. */
    bool (*ignores)(void *context, addr_t address);
    void *context;
};

/* Records from now on every read but those of target_copy. NULL ends that. */
void target_record(struct target *target, struct footprint *footprint);
/* Notes a read, and narrows the window so that a read of anything else is seen too. */
void footprint_touch(struct footprint *footprint, struct window *window, addr_t address);
/* Whether anything was read on the range's pages. */
bool footprint_overlaps(const struct footprint *footprint, struct range range);
/* Appends what was read, in order of address. */
void footprint_ranges(const struct footprint *footprint, struct arena *arena, range_list *ranges);

/* Sorts the ranges, and joins those that are at most `gap` bytes apart. */
void ranges_join(range_list *ranges, uint64_t gap);
/* The list has been joined. */
bool ranges_overlap(const range_list *ranges, struct range range);
