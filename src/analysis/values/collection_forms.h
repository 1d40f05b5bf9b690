/* How each collection of the class library keeps its contents. Private to collections.c. */
#pragma once

#include "analysis/values/collections.h"

enum storage {
    IN_ARRAY,      /* `start`, up to the size or all of it */
    IN_RING,       /* the same from the index `link`, up to the size or the index `end` */
    IN_SLOTS,      /* the same where some are null; in a map, a key and a value take two */
    IN_CHAIN,      /* nodes from `start`, joined by `link` */
    IN_QUEUE,      /* the same, where a node without an item does not count */
    IN_BINS,       /* an array of such chains */
    IN_TREE,       /* nodes under `start` */
    IN_FIELDS,     /* `key` and `value`; those of a list or a set are two items */
    IN_ENUM_ORDER, /* an array of values or a word of bits, for the constants in `link` */
    IN_OTHER,      /* the collection in `start`, or its keys */
};

struct collection_form {
    const char *class; /* after "java.util." */
    enum collection_kind kind;
    enum storage storage;
    const char *start, *size, *link, *key, *value, *end;
    const char *back; /* the link to earlier nodes, where `start` may lag behind the first */
};

/* That of the class or of its nearest superclass that has one; or NULL. */
const struct collection_form *collection_form(struct vm *vm, const struct java_class *class);
