/* J9Pool: where the VM keeps many records of one size. */
#pragma once

#include "openj9/j9.h"

/* One walk may go through several pools. Its reader fails when it has used up its budget. */
struct pool_walk {
    struct j9 *j9;
    struct reader reader;
    size_t budget;
    addr_t puddle;
    uint64_t index, element_size, puddle_elements;
};

/* Takes one step out of the budget. False once the walk has failed. */
bool pool_walk_spend(struct pool_walk *walk, addr_t address);
void pool_walk_enter(struct pool_walk *walk, addr_t pool);
/* The next element that is in use, or 0. */
addr_t pool_walk_next(struct pool_walk *walk);

enum pool_use { POOL_LACKS_IT, POOL_FREE, POOL_IN_USE };

/* What the pool that has just been entered has at an address. */
enum pool_use pool_walk_find(struct pool_walk *walk, addr_t element);
