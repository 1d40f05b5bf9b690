/* Takes one sample of one running thread. Private to this directory. */
#pragma once

#include "analysis/stack/threads.h"

struct sampled_thread {
    struct os_thread os;   /* only its ids and its name */
    addr_t record;         /* the VM's, or 0 */
    bool is_vms_own;       /* and so in no call of the program's */
    bool may_write;        /* it has been seen in I/O, or is often in the kernel */
    bool writes_to_socket; /* it has been seen at that */
};

struct sample {
    struct thread thread; /* in the VM's arena */
    bool stopped;
};

/* GLIMPSE_TAKEN also where the thread was read without a stop. */
enum glimpse_result take_sample(struct vm *vm, struct sampled_thread *thread, struct sample *sample,
                                struct error *error);
