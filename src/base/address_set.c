#include "base/address_set.h"

#include "base/arena.h"

#include <stdlib.h>

enum { LEAF_WORDS = ADDRESS_SET_LEAF_SPAN / ADDRESS_SET_UNIT / 64 };

static size_t leaf_count(const struct address_set *set)
{
    return align_up(set->range.end - set->range.start, ADDRESS_SET_LEAF_SPAN) /
           ADDRESS_SET_LEAF_SPAN;
}

struct address_set address_set_over(struct range range)
{
    struct address_set set = {.range = range};
    set.leaves = zeroed_memory((leaf_count(&set) + 1) * sizeof *set.leaves);
    return set;
}

void address_set_free(struct address_set *set)
{
    for (size_t i = 0; i < leaf_count(set); i++)
        free(set->leaves[i]);
    free((void *)set->leaves);
    *set = (struct address_set){0};
}

static uint64_t *leaf_for(struct address_set *set, uint64_t offset)
{
    uint64_t **slot = &set->leaves[offset / ADDRESS_SET_LEAF_SPAN];
    uint64_t *leaf = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (leaf)
        return leaf;
    uint64_t *fresh = zeroed_memory(LEAF_WORDS * sizeof *fresh);
    if (__atomic_compare_exchange_n(slot, &leaf, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return fresh;
    free(fresh);
    return leaf;
}

bool address_set_add(struct address_set *set, addr_t address)
{
    if (!range_holds(set->range, address))
        return false;
    uint64_t offset = address - set->range.start;
    uint64_t bit = offset % ADDRESS_SET_LEAF_SPAN / ADDRESS_SET_UNIT, mask = 1ULL << bit % 64;
    return !(__atomic_fetch_or(&leaf_for(set, offset)[bit / 64], mask, __ATOMIC_RELAXED) & mask);
}

addr_t address_set_first(const struct address_set *set, struct range range)
{
    addr_t base = set->range.start, end = min_u64(range.end, set->range.end);
    for (addr_t at = max_u64(range.start, base); at < end;) {
        const uint64_t *leaf = set->leaves[(at - base) / ADDRESS_SET_LEAF_SPAN];
        uint64_t bit = (at - base) % ADDRESS_SET_LEAF_SPAN / ADDRESS_SET_UNIT;
        uint64_t later = leaf ? leaf[bit / 64] >> bit % 64 : 0;
        if (later)
            return min_u64(at + (uint64_t)__builtin_ctzll(later) * ADDRESS_SET_UNIT, range.end);
        at = base + align_up(at - base + 1, leaf ? 64 * ADDRESS_SET_UNIT : ADDRESS_SET_LEAF_SPAN);
    }
    return range.end;
}
