/* The contents of the class library's lists, sets, queues and maps. */
#pragma once

#include "vm/vm.h"

enum collection_kind { NO_COLLECTION, COLLECTION_OF_ITEMS, COLLECTION_OF_ENTRIES };

struct table_entry {
    addr_t key, value; /* an item is a key. 0 is null */
};

struct collection_walk {
    /* Is given each in the order of the collection's iterator. False ends the walk. */
    bool (*visit)(void *context, struct table_entry entry);
    void *context;

    uint64_t count;  /* that were visited */
    bool ended;      /* by `visit` */
    bool unreadable; /* some were left out for that */
    bool unknown;    /* it is unreadable only as a wrapper of something that we do not know */
    bool changing;   /* its links are not those of a collection at rest */
};

/* By the class alone. A wrapper may yet turn out to have a collection that we do not know. */
enum collection_kind collection_kind(struct vm *vm, const struct java_class *class);
/* The size that it has recorded, or -1. This reads only a few fields. */
int64_t collection_size(struct vm *vm, addr_t object);
void walk_collection(struct vm *vm, addr_t object, struct collection_walk *walk);

typedef LIST(struct table_entry) table_entry_list;

/* Appends all, in the VM's arena. False when some could not be read; the others are still there. */
bool read_table(struct vm *vm, addr_t table, table_entry_list *entries);
