/* How far a full collection has come. */
#pragma once

#include "hotspot/state.h"

enum collection_phase {
    PHASE_UNKNOWN,   /* or it moves objects, or there is no such collection */
    PHASE_IN_PLACE,  /* it marks or plans, and has changed nothing but objects' first words */
    PHASE_ADJUSTING, /* objects are where they were, but references may lead to where they will be
                      */
};

/* Searches the C heap, once in a moment. In the first phases, references can then be read. */
void settle_phase(struct hotspot *hs);
/* Unknown until it is settled. */
enum collection_phase settled_phase(struct hotspot *hs);
