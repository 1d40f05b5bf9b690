/* The blocks that hold JNI's local references, and on JDK 8 its global ones. */
#pragma once

#include "hotspot/state.h"

struct handle_blocks {
    struct hotspot *hs;
    struct reader *reader; /* fails if the blocks go round in a circle */
    addr_t chain, next;
    addr_t landmark;
    uint64_t steps;
    bool is_past_top;
    struct range slots, used; /* of the current block */
};

struct handle_blocks handle_blocks_from(struct hotspot *hs, struct reader *reader, addr_t chain);
bool next_handle_block(struct handle_blocks *blocks);
/* The chain of the native method that called back into Java through this frame. */
addr_t call_stub_handles(struct hotspot *hs, const struct frame *frame);
