/* A set of 8-byte-aligned addresses, a bit each. Only the parts in use take memory. */
#pragma once

#include "base/common.h"

enum { ADDRESS_SET_UNIT = 8, ADDRESS_SET_LEAF_SPAN = 64 << 20 };

/* A zeroed set is an empty one that can hold nothing. */
struct address_set {
    struct range range;
    uint64_t **leaves;
};

/* The range starts at a multiple of the unit, and lies within what a CPU can address. */
struct address_set address_set_over(struct range range);
void address_set_free(struct address_set *set);

/* Whether it was new. One outside the range is ignored. Several threads may add at once. */
bool address_set_add(struct address_set *set, addr_t address);
/* The first member in the range, or the range's end. */
addr_t address_set_first(const struct address_set *set, struct range range);

static inline bool address_set_has(const struct address_set *set, addr_t address)
{
    if (!range_holds(set->range, address) || address % ADDRESS_SET_UNIT)
        return false;
    uint64_t offset = address - set->range.start;
    const uint64_t *leaf = set->leaves[offset / ADDRESS_SET_LEAF_SPAN];
    uint64_t bit = offset % ADDRESS_SET_LEAF_SPAN / ADDRESS_SET_UNIT;
    return leaf && leaf[bit / 64] >> bit % 64 & 1;
}
