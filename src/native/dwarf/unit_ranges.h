/* Searches .debug_aranges. libdw would first sort all of it, and index every unit that it names. */
#pragma once

#include "base/cursor.h"

/* Sets the offset in .debug_info of the unit whose code has the address. */
bool unit_at_address(struct cursor section, addr_t address, uint64_t *unit_offset);
