/* Virtual threads, from the class library's own records: no VM lists them, and no heap is walked.
 */
#pragma once

#include "vm/vm.h"

/*
 * Appends every java.lang.VirtualThread that has started and not terminated, mounted ones too, in
 * the order of their ids. Gives a partial warning when there may be others.
 */
void find_virtual_threads(struct vm *vm, address_list *objects);
/* The same, cached, and with no warning. `whole`, unless NULL, is set to whether there is none. */
const address_list *quietly_find_virtual_threads(struct vm *vm, bool *whole);

/* A name of Thread.State, or NULL. While it runs, its carrier's state says more. */
const char *virtual_thread_state(struct vm *vm, addr_t object);
