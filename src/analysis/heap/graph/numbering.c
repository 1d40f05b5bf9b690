#include "analysis/heap/graph/numbering.h"

enum { LEAF_WORDS = ADDRESS_SET_LEAF_SPAN / ADDRESS_SET_UNIT / 64 };

void number_objects(struct numbering *numbering, struct arena *arena)
{
    const struct address_set *set = &numbering->objects;
    size_t leaves =
        align_up(set->range.end - set->range.start, ADDRESS_SET_LEAF_SPAN) / ADDRESS_SET_LEAF_SPAN;
    numbering->firsts = ARENA_ARRAY(arena, node_t *, leaves);
    node_t next = FIRST_OBJECT_NODE;
    for (size_t leaf = 0; leaf < leaves; leaf++) {
        const uint64_t *words = set->leaves[leaf];
        if (!words)
            continue;
        LIST_ADD(arena, &numbering->used_leaves, leaf);
        node_t *firsts = numbering->firsts[leaf] = ARENA_ARRAY(arena, node_t, LEAF_WORDS);
        for (size_t i = 0; i < LEAF_WORDS; i++) {
            firsts[i] = next;
            next += words[i] ? (node_t)__builtin_popcountll(words[i]) : 0;
        }
    }
}

addr_t numbered_address(const struct numbering *numbering, node_t node)
{
    if (node < FIRST_OBJECT_NODE)
        return 0;
    size_t leaf = 0;
    LIST_EACH (used, &numbering->used_leaves)
        if (numbering->firsts[*used][0] <= node)
            leaf = *used;
    const node_t *firsts = numbering->firsts[leaf];
    size_t word = 0;
    for (size_t step = LEAF_WORDS / 2; step; step /= 2)
        word += firsts[word + step] <= node ? step : 0;
    uint64_t bits = numbering->objects.leaves[leaf][word];
    for (node_t skipped = firsts[word]; skipped < node; skipped++)
        bits &= bits - 1;
    return numbering->objects.range.start + leaf * ADDRESS_SET_LEAF_SPAN +
           (word * 64 + (uint64_t)__builtin_ctzll(bits)) * ADDRESS_SET_UNIT;
}
