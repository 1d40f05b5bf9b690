/* Which of a target's pages are in RAM, as far as that kind of target tells. */
#pragma once

#include "target/target.h"

enum residency_basis {
    RESIDENCY_EXACT,     /* the kernel's page tables */
    RESIDENCY_ANONYMOUS, /* a core's holes: right for anonymous memory, and silent on files */
    RESIDENCY_NONZERO,   /* a core without its holes: anonymous pages that are not all zero */
};

struct resident_run {
    struct range range;
    uint64_t bytes_before; /* in all earlier runs */
};

struct residency {
    enum residency_basis basis;
    LIST(struct resident_run) runs; /* by address */
    uint64_t swapped_bytes;         /* of a live process */
};

static inline uint64_t bytes_in(struct range range)
{
    return range.end - range.start;
}

/* Not for a capture. It touches no page of a live process. */
bool target_residency(struct target *target, struct arena *arena, struct residency *residency,
                      struct error *error);
uint64_t resident_bytes(const struct residency *residency, struct range range);
/* The first resident address that is not below this one, or UINT64_MAX. */
addr_t next_resident(const struct residency *residency, addr_t address);

/* For the kinds of target. Runs are added in the order of their addresses. */
void residency_add(struct residency *residency, struct arena *arena, struct range range);
bool process_residency(const struct target *target, struct arena *arena,
                       struct residency *residency, struct error *error);
void core_residency(struct target *target, struct arena *arena, struct residency *residency);
