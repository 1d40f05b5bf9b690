/* What a capture is going to hold. Private to this directory. */
#pragma once

#include "analysis/crash/crash.h"
#include "analysis/waits/locks.h"
#include "base/worker.h"
#include "capture/capture.h"
#include "native/captured.h"

struct plan {
    struct arena arena;
    struct vm *vm;
    struct vm *outer_vm;      /* the main VM, while a batch of threads has its own in `vm` */
    struct sieve *sieve;      /* if set, stack walks go through it */
    struct warnings warnings; /* not shown: reading the capture raises them again */
    struct capture_request request;
    struct map sockets; /* of a live process, from before its pause */
    struct capture_record record;
    struct capture_writer *writer;
    uint8_t *buffer; /* for the memory of a live target; NULL when that goes straight to the file */
    pthread_t warmer; /* the thread that faults in the pages of `buffer` */
    bool warming;

    struct footprint read;   /* by the analyses */
    struct footprint census; /* scattered reads from listing every class and all code */
    range_list kept;         /* memory to keep, whether or not it was read */

    thread_list threads; /* all except the unmounted threads that come in batches */
    struct capture_losses losses;
    size_t unmounted;            /* threads whose stacks are kept already */
    struct map words;            /* that have been explained */
    unsigned depth;              /* levels of objects that have been kept for every root */
    struct map objects;          /* that are kept, up to the request's limit */
    address_list frontier;       /* those whose members are not kept yet */
    address_list thread_objects; /* whose members are kept at any depth */
    struct map classes, methods, holders, blobs, pcs, long_strings; /* that are kept already */
    range_list interior; /* words of the heap that frames point to, where no object starts */
    address_list classes_with_frames;
    struct map modules_in_use;        /* by start: with frames, or the VM's own */
    LIST(struct frame) native_frames; /* one for each pc */
    wanted_site_list sites;           /* of native frames; see variables.c */
    struct map site_numbers;          /* their indices, by address */
    range_list named;                 /* native addresses whose symbols are wanted */
    range_list lined;                 /* and whose source lines are */
};

/* False if the set had the key already. */
static inline bool plan_add(struct plan *plan, struct map *set, uint64_t key)
{
    if (map_get(set, key))
        return false;
    map_put(&plan->arena, set, key, plan);
    return true;
}

/* What the ranges would take up in the file. */
uint64_t stored_size(const range_list *ranges);
void keep_range(struct plan *plan, struct range range);
/* Keeps a VM structure by reading it. Unlike keep_range, this can also keep its pointees. */
void keep_record(struct plan *plan, addr_t address, size_t size);

/* The capture's description of itself (version, flags, pid, time), for any kind of capture. */
struct capture_record plan_record(const struct plan *plan);

/* `locks` has what can be seen from these threads. Both are valid only during the call. */
typedef void thread_visitor(struct plan *plan, const thread_list *threads,
                            const struct lock_graph *locks, void *context);
/* Visits the plan's `threads`, which this collects, and then each batch of unmounted ones. */
bool plan_visit_threads(struct plan *plan, thread_visitor *visitor, void *context,
                        struct error *error);
/* Closes the batch's VM, if any. Needed when plan_visit_threads did not run to its end. */
void close_batches(struct plan *plan);

/* Stacks, with their values, locks and code. */
thread_visitor keep_threads;
/* Keeps what the `frame` command needs to explain a word in a slot or a register. */
void keep_meaning(struct plan *plan, uint64_t word);
/* For words given to keep_meaning that point inside a heap object, keeps that object's header. */
void keep_interior_objects(struct plan *plan);
void keep_code(struct plan *plan, const struct frame *frame);
/* Keeps the names and lines of all native frames, and the code of only the faulting function. */
void keep_native_frames(struct plan *plan, const struct crash *crash);

/* Notes a native frame, for its inlined functions and maybe its variables. */
void want_site(struct plan *plan, const struct frame *frame, bool with_variables);
/* The C variables of the program's frames and the crashed thread's, and what they point to. */
void keep_variables(struct plan *plan, const struct crash *crash);

void keep_class(struct plan *plan, const struct java_class *class);
/* Keeps a frame's value or a lock's object, as a starting point for keep_objects. */
void keep_root(struct plan *plan, struct java_value value);
/* From the roots, to the requested depth. */
void keep_objects(struct plan *plan);
void keep_heap(struct plan *plan);

/* Notes that an address will be shown by its name. False unless it is in a module. */
bool want_name(struct plan *plan, addr_t address);
void keep_modules(struct plan *plan);
/* Only what it takes to know each module, and to unwind through those that have frames. */
void keep_unwind_data(struct plan *plan);
/* After the pause, since these come from files. */
void add_module_tables(struct plan *plan);
