/* Counts samples by their stacks. Private to this directory. */
#pragma once

#include "analysis/profile/profile.h"

/* Start with `{.arena = arena}`. */
struct tally {
    struct arena *arena;
    struct map frames, stacks;
};

/* Stacks are the same if their methods and functions are, whatever the lines and the tiers. */
void count_sample(struct tally *tally, struct vm *vm, struct hot_thread *thread,
                  const frame_list *frames, bool incomplete);
void sort_profile(struct profile *profile);
