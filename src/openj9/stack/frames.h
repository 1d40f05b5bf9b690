/* Java frames as the other layers see them, and the values in them. */
#pragma once

#include "openj9/stack/java_stack.h"

/* What the walk knows of a frame, beyond what is on the stack. */
struct frame_context {
    size_t stack;  /* its index in the moment's stacks */
    addr_t thread; /* or 0 */
    bool top;      /* the first Java frame of its stack */
    bool outdated; /* the thread ran on after it saved this frame */
};

/* Adds the frame to the walk, after any that are inlined into it. */
void j9_add_frames(struct j9 *j9, struct walk *walk, const struct java_frame *java,
                   const struct frame_context *context);

struct java_value j9_local(struct vm *vm, const struct frame *frame, uint32_t slot,
                           enum java_type type, bool dead);
bool j9_frame_locks(struct vm *vm, const struct frame *frame, frame_lock_list *locks);
void j9_frame_references(struct vm *vm, const struct frame *frame, uint32_t operands,
                         value_list *values);
void j9_frame_slots(struct vm *vm, const struct frame *frame, slot_meaning_list *slots);
