/* What a capture is going to hold. Private to this directory. */
#pragma once

#include "analysis/crash/crash.h"
#include "analysis/waits/locks.h"
#include "base/worker.h"
#include "capture/capture.h"

struct plan {
    struct arena arena;
    struct vm *vm;
    struct vm *outer_vm;      /* while `vm` is that of a batch of threads */
    struct sieve *sieve;      /* if that is to make the walks */
    struct warnings warnings; /* of the analyses, which will give them again to a reader */
    struct capture_request request;
    struct capture_record record;
    struct capture_writer *writer;
    uint8_t *buffer; /* for the memory of a live target; NULL when that goes straight to the file */
    pthread_t warmer; /* of that buffer */
    bool warming;

    struct footprint read;   /* by the analyses */
    struct footprint census; /* in listing every class and all code, which are thinly spread */
    range_list kept;         /* whether it was read or not */

    thread_list threads; /* but for those that come in batches */
    struct capture_losses losses;
    size_t unmounted;            /* threads whose stacks are kept already */
    struct map words;            /* that have been explained */
    unsigned depth;              /* to which every root has been followed */
    struct map objects;          /* that are kept, up to the request's limit */
    address_list frontier;       /* those whose members are not kept yet */
    address_list thread_objects; /* whose members are kept at any depth */
    struct map classes, methods, holders, blobs, pcs, long_strings; /* that are kept already */
    range_list interior; /* words of the heap that frames point to, where no object starts */
    address_list classes_with_frames;
    struct map modules_in_use;        /* by start: with frames, or the VM's own */
    LIST(struct frame) native_frames; /* one for each pc */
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
/* Keeps a record of the VM's by reading it, so that what it points to is kept too. */
void keep_record(struct plan *plan, addr_t address, size_t size);

/* What a capture of the plan's target says of itself, whatever it keeps. */
struct capture_record plan_record(const struct plan *plan);

/* The threads, and their locks as far as they show, last only as long as the call. */
typedef void thread_visitor(struct plan *plan, const thread_list *threads,
                            const struct lock_graph *locks, void *context);
/* Visits the plan's `threads`, which this collects, and then each batch of unmounted ones. */
bool plan_visit_threads(struct plan *plan, thread_visitor *visitor, void *context,
                        struct error *error);
/* For a plan that is closed in the midst of that. */
void close_batches(struct plan *plan);

/* Stacks, with their values, locks and code. */
thread_visitor keep_threads;
/* What `frame` says of a word that it finds in a slot or a register. */
void keep_meaning(struct plan *plan, uint64_t word);
/* Of those words, the ones that point into the heap but at no object. */
void keep_interior_objects(struct plan *plan);
void keep_code(struct plan *plan, const struct frame *frame);
/* The names and lines of all native frames, and the code of no function but the one that faulted.
 */
void keep_native_frames(struct plan *plan, const struct crash *crash);

void keep_class(struct plan *plan, const struct java_class *class);
/* A value of a frame, or a lock. */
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
