/* The VM's -XX flags and its command line. */
#pragma once

#include "hotspot/state.h"

/* Indexes the flags by name. Their values are read when asked for. */
void flags_index(struct hotspot *hs);
bool flag_exists(struct hotspot *hs, const char *name);
/* A boolean or integer flag. False when it is lacking or cannot be read. */
bool read_flag(struct hotspot *hs, const char *name, uint64_t *number);
/* The same, for a caller that has a safe answer for that case. */
uint64_t flag_or(struct hotspot *hs, const char *name, uint64_t otherwise);
/* Any flag, as `info` shows it; "" when it is lacking or cannot be read. */
const char *flag_text(struct hotspot *hs, const char *name);

enum setting {
    COMPRESSED_OOPS,
    COMPRESSED_CLASSES,
    COMPACT_HEADERS,
    OBJECT_ALIGNMENT,
    LOCKING_MODE,
    MONITOR_TABLE,
    GENERATIONAL_ZGC,
};
enum locking_mode { LOCKS_IN_FRAMES = 1, LOCKS_IN_LOCK_STACK };

/* Its flag's value, or what this release always does if it has no such flag. */
uint64_t read_setting(struct hotspot *hs, struct reader *reader, enum setting setting);

void hotspot_flags(struct vm *vm, flag_list *flags);
const char *hotspot_command_line(struct vm *vm);
