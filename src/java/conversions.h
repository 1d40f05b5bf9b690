/* Java's conversions between primitive types, on the bits of values. */
#pragma once

#include "java/model.h"
#include "java/opcodes.h"

/* The int that a boolean, byte, char or short is on the operand stack. Other bits stay the same. */
uint64_t java_widen(enum java_type type, uint64_t bits);

/* Whether an operand is a value of the declared type. Bytecode may pass any int as a boolean. */
bool java_fits(enum java_type type, uint64_t operand);

/* Runs one of the instructions from i2l to i2s. False for any other. */
bool java_convert(enum opcode conversion, uint64_t *bits);
