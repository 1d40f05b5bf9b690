/* The contents of the class library's hash tables. */
#pragma once

#include "vm/vm.h"

struct table_entry {
    addr_t key, value;
};

typedef LIST(struct table_entry) table_entry_list;

/*
 * Appends the entries of a Hashtable, a Properties, a ConcurrentHashMap or the key set of one, in
 * the VM's arena. False when some could not be read; the others are still there.
 */
bool read_table(struct vm *vm, addr_t table, table_entry_list *entries);
