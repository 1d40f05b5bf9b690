/* The DDR blob: the types, fields and constants with which OpenJ9 describes its own build. */
#pragma once

#include "base/error.h"
#include "base/map.h"

enum { DDR_HEADER_SIZE = 20 };

#define DDR_DAMAGED "OpenJ9's description of its data structures (the DDR blob) is damaged: "
#define DDR_REMEDY "; take the dump again, or check j9ddr.dat in the JDK"

struct ddr {
    const uint8_t *types, *strings;
    uint32_t types_size, strings_size;
    struct map by_name; /* the hash of a type's name: its record */
};

/* The size of the whole blob that starts with this header. */
bool ddr_size(const uint8_t header[DDR_HEADER_SIZE], size_t *size, struct error *error);
/* Indexes the types. The bytes and the arena outlive the result. */
bool ddr_parse(struct arena *arena, const uint8_t *bytes, size_t size, struct ddr *ddr,
               struct error *error);

/* Each is false when the blob has no such thing. A field may be inherited. */
bool ddr_type_size(const struct ddr *ddr, const char *type, uint64_t *size);
bool ddr_field(const struct ddr *ddr, const char *type, const char *field, uint64_t *offset);

/* A constant goes by name alone: the type that it hangs off changes with the header it is in. */
struct ddr_constant {
    const char *name;
    uint64_t value;
    bool found;
};

/* Looks up all of them in one pass over every type. */
void ddr_find_constants(const struct ddr *ddr, struct ddr_constant *wanted, size_t count);
