#include "base/byte_set.h"

enum { WORD_BITS = 64, BLOCK_WORDS = 64, BLOCK_SIZE = BLOCK_WORDS * WORD_BITS };

/* The bits of those bytes of the range that share a word with its first. It moves past them. */
static uint64_t take_bits(struct range *range)
{
    unsigned first = range->start % WORD_BITS;
    uint64_t count = min_u64(range->end - range->start, WORD_BITS - first);
    range->start += count;
    return UINT64_MAX >> (WORD_BITS - count) << first;
}

static size_t word_of(addr_t address)
{
    return address % BLOCK_SIZE / WORD_BITS;
}

void byte_set_add(struct byte_set *set, struct range range)
{
    while (range.start < range.end) {
        uint64_t *block = map_get(&set->blocks, range.start / BLOCK_SIZE);
        if (!block) {
            block = ARENA_ARRAY(set->arena, uint64_t, BLOCK_WORDS);
            map_put(set->arena, &set->blocks, range.start / BLOCK_SIZE, block);
        }
        uint64_t *word = &block[word_of(range.start)];
        *word |= take_bits(&range);
    }
}

bool byte_set_has_all(const struct byte_set *set, struct range range)
{
    while (range.start < range.end) {
        const uint64_t *block = map_get(&set->blocks, range.start / BLOCK_SIZE);
        uint64_t word = block ? block[word_of(range.start)] : 0;
        if (take_bits(&range) & ~word)
            return false;
    }
    return true;
}

void byte_set_visit(const struct byte_set *set, void (*visit)(void *context, struct range run),
                    void *context)
{
    SCRATCH_ARENA(scratch);
    const struct map_entry *blocks = map_sorted(&set->blocks, &scratch);
    struct range run = {0};
    for (size_t i = 0; i < set->blocks.count * BLOCK_WORDS; i++) {
        const struct map_entry *block = &blocks[i / BLOCK_WORDS];
        addr_t base = block->key * BLOCK_SIZE + i % BLOCK_WORDS * WORD_BITS;
        for (uint64_t bits = ((const uint64_t *)block->value)[i % BLOCK_WORDS]; bits;
             bits &= bits - 1) {
            addr_t address = base + (unsigned)__builtin_ctzll(bits);
            if (address != run.end && run.start < run.end)
                visit(context, run);
            run = (struct range){address == run.end ? run.start : address, address + 1};
        }
    }
    if (run.start < run.end)
        visit(context, run);
}
