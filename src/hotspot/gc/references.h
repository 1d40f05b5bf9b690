/* From the bits of a reference to the object that it means now, under each collector. */
#pragma once

#include "hotspot/state.h"

enum reference_form {
    REFERENCE_NARROW, /* compressed to 32 bits */
    REFERENCE_WIDE,   /* 64 bits, as in the heap and in handles */
    REFERENCE_PLAIN,  /* 64 bits, as in frames and code, where generational ZGC has no colour */
};

/* Finds out how this VM lays out its heap. */
void heap_begin(struct hotspot *hs);

/* `colour` is for a plain reference under generational ZGC: its frame's, or 0 if not known. */
struct java_value resolve_reference(struct hotspot *hs, uint64_t bits, enum reference_form form,
                                    uint32_t colour);
struct java_value read_reference(struct hotspot *hs, addr_t slot, enum reference_form form,
                                 uint32_t colour);
/* A reference that the VM keeps in one of its own structures, directly or through a handle. */
struct java_value read_root(struct hotspot *hs, addr_t base, struct vm_item field);
struct java_value read_handle(struct hotspot *hs, addr_t handle);

/* How references are stored in objects. */
static inline enum reference_form heap_reference_form(const struct hotspot *hs)
{
    return hs->now.heap.compressed_oops ? REFERENCE_NARROW : REFERENCE_WIDE;
}

/* The object, or 0 for null and for a reference that could not be resolved. */
static inline addr_t live_object(struct java_value value)
{
    return value.status == VALUE_LIVE ? value.bits : 0;
}

const char *hotspot_collector(struct vm *vm);
struct java_value hotspot_resolve(struct vm *vm, uint64_t bits);
addr_t hotspot_decode_reference(struct vm *vm, uint64_t word);
addr_t hotspot_guess_object(struct vm *vm, uint64_t word, bool encoded);
