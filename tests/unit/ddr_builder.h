/* Constructs OpenJ9's DDR blobs. */
#pragma once

#include "base/text.h"

struct ddr_builder {
    struct arena *arena;
    struct text types, strings;
    uint32_t type_count;
};

struct ddr_member {
    const char *name;
    uint64_t value; /* a field's offset, or a constant's value */
};

struct ddr_builder ddr_builder_in(struct arena *arena);
/* `base` may be NULL. Each array of members ends with a zeroed one. */
void ddr_add_type(struct ddr_builder *builder, const char *name, const char *base, uint32_t size,
                  const struct ddr_member *fields, const struct ddr_member *constants);
struct text ddr_bytes(const struct ddr_builder *builder);

/*
 * A blob that has all that the back end asks for, less any entry named `without`. A type's fields
 * take a word each, in the order of the table, and the constants are within their bounds.
 */
struct text ddr_of_layout(struct arena *arena, const char *without);
/* The whole of it, with one value changed. A size has "" for its name, a constant for its type. */
struct text ddr_of_layout_with(struct arena *arena, const char *type, const char *name,
                               uint64_t value);
