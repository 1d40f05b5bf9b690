/* Settles overlapping claims on a target's address space. */
#pragma once

#include "target/target.h"
#include "vm/ops/memory.h"

/*
 * Cuts the mappings into pieces, in the order of their addresses, each with the kind and name of
 * the first claim that covers it. A piece that none covers is PART_UNKNOWN, and has no name.
 */
claim_list settle_claims(const struct target *target, struct arena *arena,
                         const claim_list *claims);
