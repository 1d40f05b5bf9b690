/* The registers and stack slots of a machine frame, and what the frame keeps in each. */
#pragma once

#include "analysis/stack/threads.h"

struct frame_word {
    const char *name; /* of a register */
    addr_t address;   /* of a slot */
    uint64_t value;
    bool readable, vector;
    bool may_point;      /* false for a vector register, and for what holds a primitive */
    const char *meaning; /* or NULL */
};

typedef LIST(struct frame_word) frame_word_list;

struct frame_layout {
    frame_word_list registers; /* the known ones */
    frame_word_list slots;     /* by address */
    uint64_t omitted_slots;
};

struct frame_layout lay_out_frame(struct vm *vm, const struct thread *thread, size_t index);
