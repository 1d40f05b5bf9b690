/* Copies of parts of a process that may change during a pause. They stand in for the originals. */
#pragma once

#include "target/target.h"

struct held_memory {
    LIST(struct window) parts;
    uint64_t longest;
};

/* Call it after adding parts, and before held_memory_overlay. */
void held_memory_sort(struct held_memory *held);
/* Writes the copies over a buffer that was read from the process. */
void held_memory_overlay(const struct held_memory *held, addr_t address, uint8_t *buffer,
                         size_t size);
