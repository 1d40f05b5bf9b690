/* What a back end says of the memory that the VM has taken for itself. */
#pragma once

#include "base/list.h"

struct vm;

enum part_kind {
    PART_JAVA_HEAP,
    PART_GC,
    PART_METASPACE,
    PART_CODE,
    PART_STACKS,
    PART_MALLOC,
    PART_LIBRARIES,
    PART_FILES,
    PART_UNKNOWN,
};

/* Says what a range of addresses is for. It may come from damaged records. */
struct memory_claim {
    struct range range;
    enum part_kind kind;
    const char *name;
};

/* Of two that overlap, the earlier counts. */
typedef LIST(struct memory_claim) claim_list;

/* A line of the VM's own accounts. */
struct tracked_memory {
    const char *name;
    uint64_t bytes; /* from malloc, and committed mappings */
    bool is_split;  /* so the next three are known */
    uint64_t malloc_bytes, mapped_bytes, reserved_bytes;
};

typedef LIST(struct tracked_memory) tracked_list;

struct vm_memory {
    claim_list claims; /* these count even where they lie in a block from malloc */
    claim_list hints;  /* for what is left over, since their bounds are not known well */
    tracked_list tracked;
    const char *untracked_because; /* set if the VM keeps accounts that cannot be read */
    unsigned block_header; /* the most that the VM puts before what it passes on from malloc */
};

struct memory_ops {
    void (*parts)(struct vm *vm, struct vm_memory *memory);
};
