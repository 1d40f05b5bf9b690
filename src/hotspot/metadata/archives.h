/* Class data archives, of which a core may hold only the pages that were written to. */
#pragma once

#include "hotspot/state.h"

/* Tells a core which file each one is. It comes before any read of a class. */
void archives_identify(struct hotspot *hs);
