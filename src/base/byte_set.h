/* A set of addresses, a bit for each byte. Only the blocks in use take memory. */
#pragma once

#include "base/map.h"

/* One that is zeroed but for its arena is empty. */
struct byte_set {
    struct arena *arena;
    struct map blocks;
};

void byte_set_add(struct byte_set *set, struct range range);
bool byte_set_has_all(const struct byte_set *set, struct range range);
/* Visits each longest run of members, in order of address. */
void byte_set_visit(const struct byte_set *set, void (*visit)(void *context, struct range run),
                    void *context);
