/* The frames between a program's decision to end, and the signal that ends it. */
#pragma once

#include "analysis/crash/crash.h"

/* Of a native frame. Either may be NULL. */
struct frame_names {
    const char *module, *function;
};

struct frame_names native_frame_names(struct vm *vm, const struct frame *frame);
/* How many frames, from the crash's first on, are those of abort, terminate or a panic. */
size_t count_machinery(struct vm *vm, const struct crash *crash);
/* How many, from the crash's first on, come before any Java frame. */
size_t count_native_frames(const struct crash *crash);
/* Whether one of those is of a function that has these words in its name. */
bool is_under_function(struct vm *vm, const struct crash *crash, const char *words);
