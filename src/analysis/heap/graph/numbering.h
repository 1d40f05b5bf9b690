/* Dense numbers for objects, in the order of their addresses: the ranks of a set's bits. */
#pragma once

#include "base/address_set.h"
#include "base/list.h"

typedef uint32_t node_t;

/* The root leads to all roots, and nothing leads to it, so in an edge it means null. */
enum { ROOT_NODE, LOST_NODE, FIRST_OBJECT_NODE };

struct numbering {
    struct address_set objects;
    node_t **firsts; /* for each leaf of the set, the number of each word's first object */
    LIST(size_t) used_leaves;
};

/* Once the set is complete. */
void number_objects(struct numbering *numbering, struct arena *arena);
addr_t numbered_address(const struct numbering *numbering, node_t node);

/* LOST_NODE unless an object starts at the address. */
static inline node_t number_at(const struct numbering *numbering, addr_t address)
{
    if (!address_set_has(&numbering->objects, address))
        return LOST_NODE;
    uint64_t offset = address - numbering->objects.range.start;
    uint64_t leaf = offset / ADDRESS_SET_LEAF_SPAN;
    uint64_t bit = offset % ADDRESS_SET_LEAF_SPAN / ADDRESS_SET_UNIT;
    uint64_t earlier = numbering->objects.leaves[leaf][bit / 64] & ((UINT64_C(1) << bit % 64) - 1);
    return numbering->firsts[leaf][bit / 64] + (node_t)__builtin_popcountll(earlier);
}
