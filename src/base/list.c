#include "base/list.h"

#include <string.h>

enum { FIRST_CAPACITY = 8 };

void *list_grow(struct arena *arena, const void *items, size_t item_size, size_t *capacity)
{
    size_t used = *capacity * item_size;
    size_t count = max_u64(2 * *capacity, FIRST_CAPACITY);
    void *grown = arena_alloc(arena, count * item_size);
    *capacity = count;
    return used ? memcpy(grown, items, used) : grown;
}
