/* A machine instruction, as far as a listing needs it on any CPU. */
#pragma once

#include "base/common.h"

enum { MAX_INSTRUCTION_SIZE = 15, MAX_INSTRUCTION_TEXT = 128 };

struct instruction {
    addr_t address;
    unsigned length;
    unsigned constants_start, constants_end; /* the bytes of its displacement and immediates */
    bool is_call;
    bool is_trap;          /* it is there never to be reached */
    bool falls_through;    /* a call does */
    addr_t target;         /* of a direct call or jump; otherwise 0 */
    addr_t memory;         /* of an operand that needs no register but the pc; otherwise 0 */
    uint64_t immediate;    /* one that is wide enough to be a reference; otherwise 0 */
    bool full_width;       /* the immediate is written as a whole word, as a pointer is */
    bool jumps_via_memory; /* it begins a trampoline, whose target is the word at `memory` */
    char text[MAX_INSTRUCTION_TEXT]; /* empty until it is spelled */
};
