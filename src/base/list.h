/* A growable array in an arena. A zeroed list is an empty one. Growing moves the items. */
#pragma once

#include "base/arena.h"

#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

void *list_grow(struct arena *arena, const void *items, size_t item_size, size_t *capacity);

/* Appends the item that the remaining arguments spell: LIST_ADD(arena, &points, (point){1, 2}). */
#define LIST_ADD(arena, list, ...)                                                                 \
    do {                                                                                           \
        __auto_type list_ = (list);                                                                \
        __typeof__(*list_->items) item_ = __VA_ARGS__;                                             \
        if (list_->count == list_->capacity)                                                       \
            list_->items =                                                                         \
                list_grow((arena), list_->items, sizeof(__typeof__(item_)), &list_->capacity);     \
        list_->items[list_->count++] = item_;                                                      \
    } while (0)

/* Declares `item`, a pointer to each item in turn. */
#define LIST_EACH(item, list)                                                                      \
    for (__auto_type item = (list)->items; (item) && (item) < (list)->items + (list)->count;       \
         (item)++)

typedef LIST(addr_t) address_list;
typedef LIST(struct range) range_list;
typedef LIST(const char *) string_list;
