/* Visits every object of the heap, a region at a time on each of the machine's cores. */
#pragma once

#include "base/address_set.h"
#include "base/progress.h"
#include "vm/heap_cursor.h"

enum { MAX_HEAP_WORKERS = 16 };

struct heap_plan {
    struct heap_shapes shapes;
    struct heap_map map;
    /* The buffers' free ends, and an empty range at each one's start. No object crosses these. */
    range_list unused;
    struct address_set *traced; /* the objects, unless the heap is in order */
    unsigned worker_count;
    bool abandoned; /* a visitor may set it, atomically, to end the walk early */
};

/* Whether the collector is at work in a way that keeps a survey from being whole. */
bool heap_is_collecting(struct vm *vm);

/* Asks the VM about its heap. All that the plan holds is in the VM's arena. */
void heap_plan_read(struct heap_plan *plan, struct vm *vm);
/* Makes later walks visit these objects and no others. */
void heap_plan_use_traced(struct heap_plan *plan, struct address_set *objects);
uint64_t heap_plan_bytes(const struct heap_plan *plan);
/* Whether it lies in the free end of a thread's buffer. Not for a plan that has been traced. */
bool heap_plan_is_unused(const struct heap_plan *plan, addr_t address);

/* What the bits of a reference that is not null lead to. A visitor may ask. */
static inline addr_t heap_referent(const struct heap_plan *plan, uint64_t bits)
{
    if (plan->map.condition == HEAP_IN_ORDER)
        return plan->map.reference_base + (bits << plan->map.reference_shift);
    /* A traced heap has one worker, so the VM is free. */
    struct vm *vm = plan->shapes.vm;
    struct java_value value = vm->ops->heap.resolve(vm, bits);
    return value.status == VALUE_LIVE ? value.bits : 0;
}

struct heap_visitor {
    /* Also gets what is no object of the program, but no hole. It must not use the VM. */
    void (*visit)(void *state, struct heap_cursor *cursor, const struct heap_object *object);
    void *states; /* one for each of the plan's workers */
    size_t state_size;
};

/* What a walk could not make sense of. */
struct heap_losses {
    uint64_t missing_bytes;  /* that the target does not have */
    uint64_t unlisted_bytes; /* of objects whose classes the VM's list lacks */
    uint64_t damaged_bytes;
    addr_t first_damage;
};

/* It also cuts the plan's large regions at objects' starts, so that a second walk shares better. */
struct heap_losses heap_walk(struct heap_plan *plan, struct heap_visitor visitor,
                             struct progress_sink progress);
