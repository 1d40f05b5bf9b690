/* The offsets, sizes and constants that we use, resolved once from the target's DDR blob. */
#pragma once

#include "openj9/layout/ddr.h"

/* What an optional entry holds when the target does not have it. */
#define ABSENT UINT64_MAX

/* The last three are constants: a single bit, any of 32 bits, and a number that fits in a byte. */
enum entry_kind { ENTRY_FIELD, ENTRY_SIZE, ENTRY_BIT, ENTRY_BITS, ENTRY_NUMBER };

struct j9_layout {
#define ENTRY(kind, required, member, type, name) uint64_t member;
#include "openj9/layout/layout.def"
};

/* The error names each required entry that the blob lacks, or one that is out of bounds. */
bool j9_layout_resolve(const struct ddr *ddr, struct j9_layout *layout, struct error *error);
