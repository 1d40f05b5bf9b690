/* HotSpot's interned names, and the constant pools that hold them. */
#pragma once

#include "hotspot/state.h"

/* A Symbol's modified UTF-8, or NULL. */
const uint8_t *symbol_bytes(struct hotspot *hs, addr_t symbol, size_t *size);
/* A Symbol as UTF-8, cached; "" when the read fails. */
const char *read_symbol(struct hotspot *hs, struct reader *reader, addr_t symbol);

/* The word that a constant pool holds at an index. */
uint64_t read_pool_slot(struct hotspot *hs, struct reader *reader, addr_t pool, uint64_t index);
const char *read_pool_symbol(struct hotspot *hs, struct reader *reader, addr_t pool,
                             uint64_t index);
