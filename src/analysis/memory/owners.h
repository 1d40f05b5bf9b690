/* Ties blocks from malloc to the Java objects that hold their addresses. */
#pragma once

#include "analysis/heap/survey.h"
#include "analysis/memory/malloc_blocks.h"

/* The instances of one class, or its static fields. */
struct owner {
    const struct java_class *class;
    uint64_t count, bytes, resident_bytes;
    bool is_stream; /* of zlib */
    /* Of many streams: those that the program can no longer end. */
    uint64_t abandoned_count, abandoned_bytes;
};

typedef LIST(struct owner) owner_list;

/* In the VM's arena, largest first. It marks the blocks. `header` is as in struct vm_memory. */
owner_list find_owners(struct survey *survey, block_list *blocks, const struct residency *residency,
                       unsigned header);
