/* OpenJ9 rewrites bytecode as it loads a class. Instructions keep their places. */
#pragma once

#include "java/model.h"

/* The private opcodes, which the blob does not give. */
enum j9_opcode {
    J9_IINC_WIDE = 213,
    J9_ALOAD_0_GETFIELD = 215,
    J9_NEW_DUP,
    J9_ILOAD_WIDE, /* and so on for long, float, double and reference */
    J9_ISTORE_WIDE = 222,
    J9_ASTORE_WIDE = 226,
    J9_RETURN_FROM_CONSTRUCTOR = 228,
    J9_GENERIC_RETURN,
    J9_INVOKEINTERFACE_2 = 231, /* a nop and an invokeinterface with a two-byte operand follow */
    J9_INVOKEHANDLE,
    J9_INVOKEHANDLE_GENERIC,
    J9_INVOKESTATIC_SPLIT, /* the operand picks one of the class's list of pool indices */
    J9_INVOKESPECIAL_SPLIT,
    J9_RETURN_CHAR,
    J9_RETURN_BOOLEAN = 239,
    J9_LDC2_DOUBLE = 249,
};

enum { J9_INTERFACE_PREFIX = 2 };

/*
 * Turns it back into standard bytecode, for a method that returns `result`. An invokeinterface's
 * count of arguments is left zero. False for code that does not decode.
 */
bool j9_restore_bytecode(uint8_t *code, uint32_t size, enum java_type result);
