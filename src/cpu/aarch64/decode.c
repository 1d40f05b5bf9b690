#include "base/lazy.h"
#include "cpu/aarch64/operation.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_SCHEDULED_BETWEEN = 12, /* instructions, between the two that build an address in C code */
    POINTER_PARTS = 3,
    OPCODE_BYTE = 3, /* a constant may be anywhere in the bytes before it */
};

/* The instructions after one, for as long as they run straight on. */
struct sequel {
    const uint8_t *bytes;
    size_t size;
    addr_t address;
    struct a64_operation op;
};

static bool go_on(struct sequel *sequel)
{
    if (sequel->size < 2 * (size_t)A64_INSTRUCTION_SIZE)
        return false;
    sequel->bytes += A64_INSTRUCTION_SIZE;
    sequel->size -= A64_INSTRUCTION_SIZE;
    sequel->address += A64_INSTRUCTION_SIZE;
    sequel->op = a64_operation_at(sequel->bytes, sequel->address);
    return true;
}

/* An address takes three instructions, and a compressed one two. */
static void join_constant(struct sequel sequel, struct instruction *instruction)
{
    unsigned result = sequel.op.result, parts = 1;
    uint64_t value = sequel.op.narrow ? (uint32_t)sequel.op.immediate : sequel.op.immediate;
    for (; go_on(&sequel) && sequel.op.action == A64_INSERT && sequel.op.result == result; parts++)
        value = (value & ~((uint64_t)UINT16_MAX << sequel.op.shift)) | sequel.op.immediate;
    instruction->immediate = parts > 1 ? value : 0;
    instruction->full_width = parts >= POINTER_PARTS;
}

static addr_t join_address(struct sequel sequel)
{
    unsigned page = sequel.op.result;
    addr_t address = sequel.op.immediate;
    for (int i = 0; i <= MAX_SCHEDULED_BETWEEN && go_on(&sequel); i++) {
        const struct a64_operation *op = &sequel.op;
        bool adds = op->action == A64_ADD || op->action == A64_LOAD || op->action == A64_STORE;
        if (adds && op->first == page && op->second == A64_ZERO && !op->writes_back)
            return address + op->immediate;
        /* HotSpot reaches beyond 4 GB by setting the high bits afterwards. */
        if (op->action == A64_INSERT && op->result == page)
            address = (address & ~((uint64_t)UINT16_MAX << op->shift)) | op->immediate;
        else if (op->written & register_bit(page) || op->action >= A64_JUMP)
            break;
    }
    return 0;
}

static bool jumps_to_result(struct sequel sequel)
{
    unsigned result = sequel.op.result;
    return result != A64_ZERO && go_on(&sequel) && sequel.op.action == A64_JUMP &&
           sequel.op.first == result;
}

bool a64_decode(const uint8_t *bytes, size_t size, addr_t address, struct instruction *instruction)
{
    if (size < A64_INSTRUCTION_SIZE || address % A64_INSTRUCTION_SIZE)
        return false;
    struct sequel sequel = {bytes, size, address, a64_operation_at(bytes, address)};
    const struct a64_operation *op = &sequel.op;
    *instruction =
        (struct instruction){.address = address,
                             .length = A64_INSTRUCTION_SIZE,
                             .constants_end = OPCODE_BYTE,
                             .is_call = op->action == A64_CALL,
                             .is_trap = op->action == A64_TRAP,
                             .falls_through = op->action != A64_JUMP && op->action != A64_RETURN &&
                                              op->action != A64_TRAP,
                             .target = op->action >= A64_JUMP ? op->immediate : 0};
    if (op->action == A64_CONSTANT) {
        join_constant(sequel, instruction);
    } else if (op->action == A64_ADDRESS) {
        instruction->memory = op->is_page ? join_address(sequel) : op->immediate;
    } else if (op->action == A64_LOAD && op->first == A64_ZERO) {
        instruction->memory = op->immediate;
        instruction->jumps_via_memory = jumps_to_result(sequel);
    }
    return true;
}

const char *a64_spell(const uint8_t *bytes, struct instruction *instruction)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    snprintf(instruction->text, sizeof instruction->text, ".inst 0x%08x", word);
    const struct libcs *capstone = load_capstone();
    csh handle;
    if (!capstone || capstone->open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle) != CS_ERR_OK)
        return NO_CAPSTONE;
    size_t size = sizeof word;
    uint64_t address = instruction->address;
    cs_insn spelled = {0};
    if (capstone->disasm_iter(handle, &bytes, &size, &address, &spelled))
        snprintf(instruction->text, sizeof instruction->text, "%.31s%s%.95s", spelled.mnemonic,
                 *spelled.op_str ? " " : "", spelled.op_str);
    capstone->close(&handle);
    return NULL;
}
