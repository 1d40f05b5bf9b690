/* What a java.lang.Thread says of itself, wherever each release and VM keeps it. */
#pragma once

#include "vm/vm.h"

/* Never NULL. Most virtual threads have no name, and Java shows them by their number. */
const char *java_thread_name(struct vm *vm, addr_t thread);
/* False unless that is certain. */
bool java_thread_has_ended(struct vm *vm, addr_t thread);
/* What a platform thread was given to run, or 0. */
addr_t java_thread_task(struct vm *vm, addr_t thread);

struct thread_settings {
    int64_t id;   /* 0 when not known */
    int priority; /* likewise */
    bool has_daemon, daemon;
};

struct thread_settings java_thread_settings(struct vm *vm, addr_t thread);

/* The VM's threads, by the address of its record and by the tid that it knows; or NULL. */
const struct vm_thread *vm_thread_by_record(struct vm *vm, addr_t record);
const struct vm_thread *vm_thread_by_tid(struct vm *vm, int tid);
