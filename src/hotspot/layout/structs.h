/* The tables in which HotSpot describes its own C++ structures (gHotSpotVMStructs and others). */
#pragma once

#include "base/map.h"
#include "native/native.h"

/* A field, a type or a constant. */
struct vm_item {
    bool present;
    uint8_t size;   /* of a field; a word where the tables do not say */
    uint64_t value; /* a field's offset, a static field's address, a type's size or a constant */
    const char *type_name;
    bool impossible; /* it is listed with an offset or a size that no JVM has, so is not present */
};

struct vm_structs {
    struct map items;
};

/* False when the tables cannot be read to their ends. What was read is kept. */
bool structs_read(struct vm_structs *structs, struct arena *arena, struct target *target,
                  struct native *native, struct module *libjvm);

/* `name` is "Type::field", "Type" or a constant's name. An unknown one is not present. */
struct vm_item structs_find(const struct vm_structs *structs, const char *name);

/* The static fields of one type, in no order. */
struct static_item {
    const char *name;
    addr_t address;
};
typedef LIST(struct static_item) static_item_list;
static_item_list structs_statics(const struct vm_structs *structs, struct arena *arena,
                                 const char *type_name);
