#pragma once

#include "openj9/j9.h"

/* The address of each J9VMThread. */
const address_list *j9_thread_addresses(struct j9 *j9);
void j9_threads(struct vm *vm, vm_thread_list *threads);
bool j9_thread_at(struct vm *vm, addr_t record, struct vm_thread *thread);
void j9_thread_memory(struct vm *vm, addr_t record, struct arena *arena, range_list *ranges);

/* The collector slides objects first, and only then updates the references to them. */
bool j9_is_compacting(struct j9 *j9);

/* If not, the state that the thread has saved is current. */
bool j9_may_run_java(struct j9 *j9, addr_t thread);
/* The slots of a J9JavaStack; empty when it cannot be read. */
struct range j9_stack_range(struct j9 *j9, addr_t stack);
