/* Oop maps: at each safepoint of a blob, which slots hold references and saved registers. */
#pragma once

#include "hotspot/code/code_cache.h"

/* The map for exactly this pc, or 0. Where there is one, the blob's frame is whole. */
addr_t oop_map_at(struct hotspot *hs, const struct blob *blob, addr_t pc);
/* The pc of the blob's first map, or 0. */
addr_t first_safepoint(struct hotspot *hs, const struct blob *blob);

struct oop_map_slot {
    uint64_t offset;    /* from sp */
    int saved_register; /* the caller's register that it holds; negative for a reference */
};

typedef LIST(struct oop_map_slot) oop_map_slot_list;

bool oop_map_slots(struct hotspot *hs, addr_t oop_map, oop_map_slot_list *slots);

/* Our number for one of HotSpot's register numbers; negative when it is not a whole register. */
int register_of(struct hotspot *hs, uint64_t vm_register);

/* HotSpot counts stack offsets, like registers, in halves of a word. */
enum { STACK_UNIT = 4 };
