/* Reads what `stack`, `crash` and `locks` read, and hashes their answers for comparison. */
#pragma once

#include "capture/plan.h"

/* To start with an empty set, zero everything but the arena. */
struct answers {
    struct arena *arena;
    LIST(uint64_t) threads;
    uint64_t locks;
};

static inline uint64_t digest_add(uint64_t digest, uint64_t word)
{
    uint64_t mixed = (digest + 1) * UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 29 ^ word) * UINT64_C(0xbf58476d1ce4e5b9);
    return mixed ^ mixed >> 32;
}

/* Hashes the frame's place in the code, but not its address on the stack. */
uint64_t digest_site(const struct frame *frame);
/* The frames and the monitors that they hold. */
uint64_t digest_stack(struct vm *vm, const frame_list *frames, const char *stopped_because);
/* Hashes the crash, except for its message. */
uint64_t digest_crash(struct vm *vm, const thread_list *threads);
/* Adds the digests of the threads and locks to `context`, a struct answers. */
thread_visitor read_answers;
