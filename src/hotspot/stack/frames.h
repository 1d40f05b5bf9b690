/* What a walk leaves in each Java frame, and the values and locks that are read through it. */
#pragma once

#include "hotspot/code/sites.h"
#include "hotspot/gc/references.h"

#include <string.h>

struct frame_context {
    struct site *site; /* of a compiled frame at a safepoint */
    addr_t fp;         /* of an interpreted frame */
    uint16_t level;    /* its scope in the site */
    uint16_t colour;   /* under generational ZGC */
    uint8_t form;      /* the enum reference_form of its full-width references */
    bool dead_slots_may_be_zeroed;
};

_Static_assert(sizeof(struct frame_context) <= sizeof(((struct frame *)0)->vm_words),
               "a frame has room for its context");

static inline void frame_set_context(struct frame *frame, const struct frame_context *context)
{
    memcpy(frame->vm_words, context, sizeof *context);
}

static inline struct frame_context frame_context(const struct frame *frame)
{
    struct frame_context context;
    memcpy(&context, frame->vm_words, sizeof context);
    return context;
}

/* A fixed slot that points into the frame. Newer releases store it as words from fp. */
static inline addr_t read_frame_pointer(struct reader *reader, addr_t fp, int slot)
{
    enum { LARGEST_RELATIVE = 1 << 20 };
    int64_t value = (int64_t)read_u64(reader, word_at(fp, slot));
    bool relative = value && value > -LARGEST_RELATIVE && value < LARGEST_RELATIVE;
    return relative ? word_at(fp, value) : (addr_t)value;
}

static inline const char *saved_register_text(struct hotspot *hs, unsigned number)
{
    return arena_format(&hs->vm.arena, "saved %s", hs->vm.cpu->register_names[number]);
}

struct java_value interpreted_local(struct hotspot *hs, const struct frame *frame, uint32_t slot,
                                    enum java_type type, bool dead);
bool interpreted_locks(struct hotspot *hs, const struct frame *frame, frame_lock_list *locks);
void interpreted_references(struct hotspot *hs, const struct frame *frame, uint32_t operands,
                            value_list *values);
void interpreted_slots(struct hotspot *hs, const struct frame *frame, slot_meaning_list *slots);

struct java_value compiled_local(struct hotspot *hs, const struct frame *frame, uint32_t slot,
                                 enum java_type type);
bool compiled_locks(struct hotspot *hs, const struct frame *frame, frame_lock_list *locks);
bool native_wrapper_lock(struct hotspot *hs, const struct frame *frame, frame_lock_list *locks);
void compiled_references(struct hotspot *hs, const struct frame *frame, value_list *values);
void compiled_slots(struct hotspot *hs, const struct frame *frame, slot_meaning_list *slots);

struct java_value hotspot_local(struct vm *vm, const struct frame *frame, uint32_t slot,
                                enum java_type type, bool dead);
bool hotspot_frame_locks(struct vm *vm, const struct frame *frame, frame_lock_list *locks);
void hotspot_frame_references(struct vm *vm, const struct frame *frame, uint32_t operands,
                              value_list *values);
void hotspot_frame_slots(struct vm *vm, const struct frame *frame, slot_meaning_list *slots);
