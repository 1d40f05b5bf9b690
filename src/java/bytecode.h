/* Decodes standard Java bytecode. */
#pragma once

#include "base/common.h"

/*
 * The length of the instruction at `bci`, taking its opcode to be `opcode`, so that a VM can step
 * through code that it has rewritten. 0 for an opcode that is not standard, or an instruction that
 * does not fit in the code.
 */
uint32_t bytecode_length(uint8_t opcode, const uint8_t *code, uint32_t size, uint32_t bci);
