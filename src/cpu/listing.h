/* Splits a block of code into instructions and data, keeping to the boundaries that are known. */
#pragma once

#include "base/list.h"
#include "cpu/cpu.h"

struct code_piece {
    uint32_t offset;
    uint8_t length;
    bool data;     /* no instruction fits here */
    bool unproven; /* no known boundary leads here, so it may be data or start elsewhere */
};

typedef LIST(struct code_piece) code_piece_list;

/* The pieces cover the range in order. The boundaries need not be sorted, or inside the range. */
code_piece_list split_code(const struct cpu *cpu, struct arena *arena, const uint8_t *bytes,
                           struct range range, const address_list *boundaries);

/* The last place before the pc that can be reached other than from the instruction before it. */
addr_t last_join(const struct cpu *cpu, const uint8_t *bytes, struct range function, addr_t pc);
