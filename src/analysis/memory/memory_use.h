/* Where a JVM's resident memory has gone. All is in the VM's arena. */
#pragma once

#include "analysis/memory/owners.h"
#include "analysis/memory/suspects.h"

struct memory_part {
    enum part_kind kind;
    const char *name;
    uint64_t resident_bytes, reserved_bytes;
    uint64_t uncounted_bytes; /* that may be resident too, though a core does not tell */
};

/* Blocks of one size that have no Java owner. */
struct block_size {
    uint64_t size, count, resident_bytes;
};

struct memory_use {
    enum residency_basis basis;
    uint64_t resident_bytes, swapped_bytes;
    LIST(struct memory_part) parts; /* the most resident first */

    bool walked;                 /* glibc's malloc was found */
    const char *other_allocator; /* or NULL */
    size_t arena_count;
    struct malloc_totals totals;
    owner_list owners;
    LIST(struct block_size) unowned; /* the sizes with the most bytes, largest first */
    uint64_t unowned_count, unowned_bytes;
    suspect_list suspects; /* none unless much has no owner */

    tracked_list tracked; /* largest first */
    string_list notes;    /* what the figures leave out */
};

/* Cached. What could not be read is in the VM's warnings. */
const struct memory_use *read_memory_use(struct vm *vm, struct progress_sink progress,
                                         struct error *error);
/* The same without warnings, or NULL if it cannot be read or malloc has more blocks than that. */
const struct memory_use *glance_at_memory_use(struct vm *vm, size_t most_blocks);
uint64_t resident_of_kind(const struct memory_use *use, enum part_kind kind);
/* Where the thread's stack is, as far as its registers tell; or an empty range. */
struct range stack_of_thread(const struct target *target, const struct os_thread *thread);
