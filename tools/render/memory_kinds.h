/* A process's memory, summed by the kind of each part. */
#pragma once

#include "command/command.h"

enum { MAX_MEMORY_KINDS = 16, MEGABYTE = 1 << 20 };

struct memory_kinds {
    size_t count;
    struct jvmscope_memory_part items[MAX_MEMORY_KINDS]; /* the most resident first */
    struct jvmscope_memory_part total;
};

struct memory_kinds sum_by_kind(const struct jvmscope_memory_use *use);

static inline double megabytes(uint64_t bytes)
{
    return (double)bytes / MEGABYTE;
}
