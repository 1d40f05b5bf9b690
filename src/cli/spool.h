/*
 * Output that is made while a JVM is paused, and waits in memory until it runs again. It is kept
 * compressed: a few hundred thousand stacks are gigabytes of much the same text.
 */
#pragma once

#include <stddef.h>

struct output;

/* A zeroed spool is an empty one. */
struct spool {
    struct libdeflate_compressor *compressor;
    struct libdeflate_decompressor *decompressor;
    struct spooled_block *first, *last;
};

/* At most OUTPUT_BUFFER_SIZE bytes. */
void spool_add(struct spool *spool, const char *bytes, size_t size);
void spool_replay(struct spool *spool, struct output *out);
void spool_free(struct spool *spool);
