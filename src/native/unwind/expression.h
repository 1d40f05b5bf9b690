/* Evaluates the DWARF expressions of call frame information. */
#pragma once

#include "target/target.h"

#include <elfutils/libdw.h>

struct expression {
    const Dwarf_Op *operations;
    size_t count;
};

struct expression_frame {
    struct target *target;
    const struct cpu *cpu;
    const struct registers *registers;
    addr_t cfa;
};

/* The value left on the stack. False when it needs what is not known, or is malformed. */
bool evaluate_dwarf(const struct expression_frame *frame, struct expression expression,
                    uint64_t *result);
