#include "analysis/memory/claims.h"

#include <stdlib.h>

static int compare_addresses(const void *left, const void *right)
{
    addr_t a = *(const addr_t *)left, b = *(const addr_t *)right;
    return (a > b) - (a < b);
}

static address_list all_edges(struct arena *arena, const mapping_list *mappings,
                              const claim_list *claims)
{
    address_list edges = {0};
    LIST_ADD(arena, &edges, 0);
    LIST_EACH (mapping, mappings) {
        LIST_ADD(arena, &edges, mapping->range.start);
        LIST_ADD(arena, &edges, mapping->range.end);
    }
    LIST_EACH (claim, claims) {
        LIST_ADD(arena, &edges, claim->range.start);
        LIST_ADD(arena, &edges, claim->range.end);
    }
    qsort(edges.items, edges.count, sizeof *edges.items, compare_addresses);
    size_t kept = 1;
    LIST_EACH (edge, &edges)
        if (*edge != edges.items[kept - 1])
            edges.items[kept++] = *edge;
    edges.count = kept;
    return edges;
}

static size_t index_of(const address_list *edges, addr_t edge)
{
    const addr_t *found =
        bsearch(&edge, edges->items, edges->count, sizeof edge, compare_addresses);
    return (size_t)(found - edges->items);
}

/* Taken intervals point onward, and the way is shortened as it is followed. */
static size_t first_untaken(size_t *onward, size_t index)
{
    while (onward[index])
        index = onward[index] = onward[onward[index]] ?: onward[index];
    return index;
}

claim_list settle_claims(const struct target *target, struct arena *arena, const claim_list *claims)
{
    SCRATCH_ARENA(scratch);
    address_list edges = all_edges(&scratch, &target_facts(target)->mappings, claims);
    size_t *onward = ARENA_ARRAY(&scratch, size_t, edges.count);
    const struct memory_claim **winners =
        ARENA_ARRAY(&scratch, const struct memory_claim *, edges.count);
    LIST_EACH (claim, claims) {
        size_t end = index_of(&edges, claim->range.end);
        for (size_t i = index_of(&edges, claim->range.start);
             (i = first_untaken(onward, i)) < end;) {
            winners[i] = claim;
            onward[i] = i + 1;
        }
    }
    claim_list pieces = {0};
    for (size_t i = 0; i + 1 < edges.count; i++) {
        struct memory_claim piece =
            winners[i] ? *winners[i] : (struct memory_claim){.kind = PART_UNKNOWN};
        piece.range = (struct range){edges.items[i], edges.items[i + 1]};
        if (target_mapping_at(target, piece.range.start))
            LIST_ADD(arena, &pieces, piece);
    }
    return pieces;
}
