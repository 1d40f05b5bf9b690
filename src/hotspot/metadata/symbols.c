#include "hotspot/metadata/symbols.h"

#include "java/strings.h"

#include <string.h>

const uint8_t *symbol_bytes(struct hotspot *hs, addr_t symbol, size_t *size)
{
    struct reader reader = hotspot_reader(hs);
    *size = (uint16_t)read_field(&reader, symbol, hs->layout.symbol_length);
    if (reader.failed)
        return NULL;
    if (!*size)
        return (const uint8_t *)"";
    return target_view(hs->vm.target, &hs->vm.arena, symbol + hs->layout.symbol_body.value, *size);
}

const char *read_symbol(struct hotspot *hs, struct reader *reader, addr_t symbol)
{
    const char *text = map_get(&hs->now.symbols, symbol);
    if (text)
        return text;
    size_t size;
    const uint8_t *bytes = reader->failed ? NULL : symbol_bytes(hs, symbol, &size);
    if (!bytes) {
        reader_fail(reader, symbol);
        return "";
    }
    text = java_name_to_utf8(&hs->vm.arena, bytes, size);
    map_put(&hs->vm.arena, &hs->now.symbols, symbol, text);
    return text;
}

uint64_t read_pool_slot(struct hotspot *hs, struct reader *reader, addr_t pool, uint64_t index)
{
    if (index >= read_field(reader, pool, hs->layout.pool_length)) {
        reader_fail(reader, pool);
        return 0;
    }
    return read_u64(reader, word_at(pool + hs->layout.pool_size.value, (int64_t)index));
}

const char *read_pool_symbol(struct hotspot *hs, struct reader *reader, addr_t pool, uint64_t index)
{
    return read_symbol(hs, reader, read_pool_slot(hs, reader, pool, index));
}
