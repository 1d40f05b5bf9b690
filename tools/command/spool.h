/*
 * Output that is made while a JVM is paused, and waits in memory until it runs again. Another
 * thread compresses it: a few hundred thousand stacks are gigabytes of much the same text.
 */
#pragma once

#include <stddef.h>

struct output;
struct spool;

struct spool *spool_open(void);
/* At most OUTPUT_BUFFER_SIZE bytes. */
void spool_add(struct spool *spool, const char *bytes, size_t size);
/* Nothing can be added afterwards. */
void spool_replay(struct spool *spool, struct output *out);
/* Leaves NULL, which it may be already. */
void spool_free(struct spool **owner);
