#include "openj9/layout/pool.h"

enum { FREE_BITS = 32 };

/* A self-relative pointer of a whole word. */
static addr_t read_wide_srp(struct reader *reader, addr_t address)
{
    uint64_t distance = read_u64(reader, address);
    return distance ? address + distance : 0;
}

bool pool_walk_spend(struct pool_walk *walk, addr_t address)
{
    if (walk->budget)
        walk->budget--;
    else
        reader_fail(&walk->reader, address);
    return !walk->reader.failed;
}

void pool_walk_enter(struct pool_walk *walk, addr_t pool)
{
    const struct j9_layout *l = &walk->j9->layout;
    walk->element_size = read_u64(&walk->reader, pool + l->pool_element_size);
    walk->puddle_elements = read_u64(&walk->reader, pool + l->pool_puddle_elements);
    addr_t list = read_wide_srp(&walk->reader, pool + l->pool_puddles);
    walk->puddle = read_wide_srp(&walk->reader, list + l->puddles_first);
    walk->index = 0;
}

/* A pool is a list of puddles. After a puddle's record comes a bit for each free element. */
static bool is_in_use(struct pool_walk *walk, uint64_t index)
{
    addr_t bits = walk->puddle + walk->j9->layout.puddle_size;
    uint32_t free = read_u32(&walk->reader, bits + index / FREE_BITS * sizeof free);
    return !walk->reader.failed && !(free >> (FREE_BITS - 1 - index % FREE_BITS) & 1);
}

enum pool_use pool_walk_find(struct pool_walk *walk, addr_t element)
{
    const struct j9_layout *l = &walk->j9->layout;
    for (; walk->puddle && walk->element_size && pool_walk_spend(walk, walk->puddle);
         walk->puddle = read_wide_srp(&walk->reader, walk->puddle + l->puddle_next)) {
        uint64_t offset = element - read_srp(&walk->reader, walk->puddle + l->puddle_elements);
        uint64_t index = offset / walk->element_size;
        if (index >= walk->puddle_elements || offset % walk->element_size)
            continue;
        return is_in_use(walk, index) ? POOL_IN_USE
               : walk->reader.failed  ? POOL_LACKS_IT
                                      : POOL_FREE;
    }
    return POOL_LACKS_IT;
}

addr_t pool_walk_next(struct pool_walk *walk)
{
    const struct j9_layout *l = &walk->j9->layout;
    struct reader *reader = &walk->reader;
    while (walk->puddle && pool_walk_spend(walk, walk->puddle)) {
        if (walk->index == walk->puddle_elements) {
            walk->puddle = read_wide_srp(reader, walk->puddle + l->puddle_next);
            walk->index = 0;
            continue;
        }
        uint64_t i = walk->index++;
        if (is_in_use(walk, i))
            return read_srp(reader, walk->puddle + l->puddle_elements) + i * walk->element_size;
    }
    return 0;
}
