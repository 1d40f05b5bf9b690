/* The VM's -XX flags and its command line. */
#pragma once

#include "hotspot/state.h"

/* Indexes the flags by name. Their values are read when asked for. */
void flags_index(struct hotspot *hs);
bool flag_exists(struct hotspot *hs, const char *name);
/* A boolean or integer flag; 0 when this VM lacks it. */
uint64_t flag_number(struct hotspot *hs, const char *name);
/* The same, and false when it is lacking or cannot be read. */
bool read_flag(struct hotspot *hs, const char *name, uint64_t *number);
/* Any flag, as `info` shows it; "" when it is lacking or cannot be read. */
const char *flag_text(struct hotspot *hs, const char *name);

void hotspot_flags(struct vm *vm, flag_list *flags);
const char *hotspot_command_line(struct vm *vm);
