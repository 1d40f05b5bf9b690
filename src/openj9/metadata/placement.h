/* Where an instance's fields lie. OpenJ9 stores no offsets, so we work them out as it does. */
#pragma once

#include "java/model.h"

enum { NO_GAP = -1 };

enum field_group { GROUP_WIDE, GROUP_REFERENCE, GROUP_NARROW, GROUP_COUNT };

/* Offsets and sizes count from the start of the object. */
struct placement_rules {
    uint32_t reference_size;      /* also that of the header */
    uint32_t super_end;           /* the size of an instance of the superclass */
    int32_t super_gap;            /* four bytes that the superclass left free, or NO_GAP */
    uint32_t hidden[GROUP_COUNT]; /* the VM's own fields, which follow the declared ones */
    uint32_t cache_line;          /* for a @Contended class; otherwise 0 */
};

enum field_group field_group(const char *descriptor);

/* Sets the offset of each field that is not static, and returns the size of an instance. */
uint32_t place_fields(const struct placement_rules *rules, field_list *fields);
