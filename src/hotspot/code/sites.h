/* What the debug information of generated code says about one pc. */
#pragma once

#include "hotspot/code/oop_maps.h"
#include "hotspot/code/scope_values.h"

/* One Java frame within a compiled one. */
struct scope {
    const struct java_method *method;
    int32_t bci;
    uint32_t locals_offset, operands_offset, monitors_offset;
    scope_value_list locals, operands; /* these three are filled in by site_decode_values */
    scope_monitor_list monitors;
};

struct site {
    const struct blob *blob;
    addr_t pc;
    addr_t oop_map;            /* 0 unless the pc is a safepoint */
    LIST(struct scope) scopes; /* innermost first; at a safepoint of a compiled method */
    uint32_t objects_offset;
    enum { VALUES_UNREAD, VALUES_DECODED, VALUES_DAMAGED } values;
    bool slots_read;
    oop_map_slot_list slots;
};

/* Cached. NULL outside the code of any blob. */
struct site *site_at(struct hotspot *hs, addr_t pc);

/*
 * The first recorded position at or after the pc of a compiled method, or else the last before it.
 * It has no scopes if the method has none.
 */
struct site site_near(struct hotspot *hs, const struct blob *blob, addr_t pc);

size_t site_record_count(const struct hotspot *hs, const struct blob *blob);
struct site site_of_record(struct hotspot *hs, const struct blob *blob, size_t index);

bool site_decode_values(struct hotspot *hs, struct site *site);
const oop_map_slot_list *site_slots(struct hotspot *hs, struct site *site);
