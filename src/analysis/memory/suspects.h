/* The libraries that may have taken the blocks that have no Java owner. */
#pragma once

#include "analysis/memory/malloc_blocks.h"
#include "vm/vm.h"

struct suspect {
    const struct module *module;
    uint64_t blocks; /* that point into it, as estimated from a sample */
};

typedef LIST(struct suspect) suspect_list;

/* Every library that is not the platform's, those with most blocks first. In the VM's arena. */
suspect_list find_suspects(struct vm *vm, const block_list *blocks);
