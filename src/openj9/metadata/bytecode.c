#include "openj9/metadata/bytecode.h"

#include "java/bytecode.h"

enum { WIDE_SIZE = 4, WIDE_INCREMENT_SIZE = 6, INTERFACE_CALL_SIZE = 5, SWITCH_WORD = 4 };

static void reverse(uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        uint8_t byte = bytes[i];
        bytes[i] = bytes[count - 1 - i];
        bytes[count - 1 - i] = byte;
    }
}

static uint8_t return_opcode(enum java_type result)
{
    switch (result) {
    case JAVA_VOID:
        return OP_RETURN;
    case JAVA_LONG:
        return OP_LRETURN;
    case JAVA_FLOAT:
        return OP_FRETURN;
    case JAVA_DOUBLE:
        return OP_DRETURN;
    case JAVA_REFERENCE:
        return OP_ARETURN;
    default:
        return OP_IRETURN;
    }
}

static uint8_t standard_opcode(uint8_t opcode, enum java_type result)
{
    switch (opcode) {
    case OP_IRETURN ... OP_RETURN: /* here these go by size, and by whether a lock is held */
    case J9_RETURN_FROM_CONSTRUCTOR:
    case J9_GENERIC_RETURN:
    case J9_RETURN_CHAR ... J9_RETURN_BOOLEAN:
        return return_opcode(result);
    case J9_ALOAD_0_GETFIELD:
        return OP_ALOAD_0;
    case J9_NEW_DUP:
        return OP_NEW;
    case J9_INVOKEHANDLE:
    case J9_INVOKEHANDLE_GENERIC:
        return OP_INVOKEVIRTUAL;
    case J9_INVOKESTATIC_SPLIT:
        return OP_INVOKESTATIC;
    case J9_INVOKESPECIAL_SPLIT:
        return OP_INVOKESPECIAL;
    case J9_LDC2_DOUBLE:
        return OP_LDC2_W;
    default:
        return opcode;
    }
}

/* A wide instruction has one opcode, then its operands, then a nop. */
static uint32_t restore_wide(uint8_t *instruction, uint32_t room)
{
    uint8_t opcode = instruction[0];
    uint32_t length = opcode == J9_IINC_WIDE ? WIDE_INCREMENT_SIZE : WIDE_SIZE;
    if (length > room)
        return 0;
    for (uint32_t operand = length - 2; operand >= 2; operand -= 2)
        instruction[operand + 1] = instruction[operand - 1];
    instruction[0] = OP_WIDE;
    instruction[1] = opcode == J9_IINC_WIDE    ? OP_IINC
                     : opcode < J9_ISTORE_WIDE ? OP_ILOAD + (opcode - J9_ILOAD_WIDE)
                                               : OP_ISTORE + (opcode - J9_ISTORE_WIDE);
    return length;
}

static uint32_t restore_interface_call(uint8_t *instruction, uint32_t room)
{
    if (room < INTERFACE_CALL_SIZE)
        return 0;
    instruction[0] = OP_INVOKEINTERFACE;
    instruction[1] = instruction[4];
    instruction[2] = instruction[3];
    instruction[3] = instruction[4] = 0;
    return INTERFACE_CALL_SIZE;
}

/* Its length depends on its first words, so those are turned first. */
static uint32_t restore_switch(uint8_t *code, uint32_t size, uint32_t bci)
{
    uint32_t word = (uint32_t)align_up(bci + 1, SWITCH_WORD);
    uint32_t header_end = word + SWITCH_WORD * (code[bci] == OP_TABLESWITCH ? 3 : 2);
    if (header_end > size)
        return 0;
    for (; word < header_end; word += SWITCH_WORD)
        reverse(code + word, SWITCH_WORD);
    uint32_t length = bytecode_length(code[bci], code, size, bci);
    for (; word < bci + length; word += SWITCH_WORD)
        reverse(code + word, SWITCH_WORD);
    return length;
}

static uint32_t restore_instruction(uint8_t *code, uint32_t size, uint32_t bci,
                                    enum java_type result)
{
    uint8_t opcode = code[bci] = standard_opcode(code[bci], result);
    if (opcode == J9_IINC_WIDE || (opcode >= J9_ILOAD_WIDE && opcode <= J9_ASTORE_WIDE))
        return restore_wide(code + bci, size - bci);
    if (opcode == J9_INVOKEINTERFACE_2)
        return restore_interface_call(code + bci, size - bci);
    if (opcode == OP_TABLESWITCH || opcode == OP_LOOKUPSWITCH)
        return restore_switch(code, size, bci);

    /* Operands of more than one byte are in the CPU's order. */
    uint32_t length = bytecode_length(opcode, code, size, bci);
    if (length && opcode == OP_GOTO_W)
        reverse(code + bci + 1, sizeof(uint32_t));
    else if (length > sizeof(uint16_t) && opcode != OP_IINC)
        reverse(code + bci + 1, sizeof(uint16_t));
    return length;
}

bool j9_restore_bytecode(uint8_t *code, uint32_t size, enum java_type result)
{
    for (uint32_t bci = 0, length; bci < size; bci += length) {
        length = restore_instruction(code, size, bci, result);
        if (!length)
            return false;
    }
    return true;
}
