/* The groups and their fields have the names of Arm's "A64 instruction set encoding". */
#include "cpu/aarch64/operation.h"

#include <string.h>

enum { LAST_REGISTER = 31, PAGE_SHIFT = 12 };

static uint32_t field(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((2U << (high - low)) - 1);
}

static bool bit(uint32_t word, unsigned number)
{
    return word >> number & 1;
}

static uint64_t signed_field(uint32_t word, unsigned high, unsigned low)
{
    uint64_t sign = UINT64_C(1) << (high - low);
    return (field(word, high, low) ^ sign) - sign;
}

static unsigned register_or_sp(uint32_t word, unsigned low)
{
    return field(word, low + 4, low);
}

static unsigned register_or_zero(uint32_t word, unsigned low)
{
    return register_or_sp(word, low) == LAST_REGISTER ? A64_ZERO : register_or_sp(word, low);
}

static void produce(struct a64_operation *op, enum a64_action action, unsigned result)
{
    op->action = action;
    op->result = result;
    op->written |= register_bit(result);
}

/* A run of ones, rotated within an element that repeats. */
static uint64_t bit_pattern(uint32_t word)
{
    uint32_t ones = field(word, 15, 10), size_bits = (uint32_t)bit(word, 22) << 6 | (~ones & 63);
    unsigned size = 1U << (31 - __builtin_clz(size_bits | 1));
    unsigned rotation = field(word, 21, 16) % size;
    uint64_t run = UINT64_MAX >> (63 - ones % size);
    for (unsigned width = size; width < 64; width *= 2)
        run |= run << width;
    return rotation ? run >> rotation | run << (64 - rotation) : run;
}

static void move_wide(struct a64_operation *op, uint32_t word)
{
    enum { MOVN, MOVK = 3 };
    uint32_t kind = field(word, 30, 29);
    op->shift = 16 * field(word, 22, 21);
    op->immediate = (uint64_t)field(word, 20, 5) << op->shift;
    if (kind == MOVN)
        op->immediate = ~op->immediate;
    produce(op, kind == MOVK ? A64_INSERT : A64_CONSTANT, register_or_zero(word, 0));
}

static const enum a64_action logical_actions[] = {A64_AND, A64_OR, A64_OTHER, A64_AND};

static void data_with_immediate(struct a64_operation *op, uint32_t word, addr_t address)
{
    enum { ADD_OR_SUBTRACT = 2, LOGICAL = 4, MOVE_WIDE, ANDS = 3 };
    uint32_t group = field(word, 25, 23);
    op->narrow = !bit(word, 31);
    if (group < ADD_OR_SUBTRACT) {
        uint64_t offset = signed_field(word, 23, 5) << 2 | field(word, 30, 29);
        op->narrow = false;
        op->is_page = bit(word, 31);
        op->immediate =
            op->is_page ? ((address >> PAGE_SHIFT) + offset) << PAGE_SHIFT : address + offset;
        produce(op, A64_ADDRESS, register_or_zero(word, 0));
    } else if (group == ADD_OR_SUBTRACT) {
        op->first = register_or_sp(word, 5);
        op->immediate = (uint64_t)field(word, 21, 10) << (bit(word, 22) ? PAGE_SHIFT : 0);
        produce(op, bit(word, 30) ? A64_SUBTRACT : A64_ADD,
                bit(word, 29) ? register_or_zero(word, 0) : register_or_sp(word, 0));
    } else if (group == LOGICAL) {
        op->first = register_or_zero(word, 5);
        op->immediate = bit_pattern(word);
        produce(op, logical_actions[field(word, 30, 29)],
                field(word, 30, 29) == ANDS ? register_or_zero(word, 0) : register_or_sp(word, 0));
    } else if (group == MOVE_WIDE) {
        move_wide(op, word);
    } else {
        produce(op, A64_OTHER, register_or_zero(word, 0));
    }
}

static void take_extended_register(struct a64_operation *op, uint32_t word, unsigned shift)
{
    op->second = register_or_zero(word, 16);
    op->second_bits = 8U << field(word, 14, 13);
    op->second_signed = bit(word, 15);
    op->shift = shift;
}

static void data_with_registers(struct a64_operation *op, uint32_t word)
{
    enum { LOGICAL = 0x0a, ADD_OR_SUBTRACT = 0x0b, CONDITIONAL_COMPARE = 0xd2 };
    uint32_t group = field(word, 28, 24);
    enum a64_action sum = bit(word, 30) ? A64_SUBTRACT : A64_ADD;
    op->narrow = !bit(word, 31);
    if (group == ADD_OR_SUBTRACT && bit(word, 21)) {
        op->first = register_or_sp(word, 5);
        take_extended_register(op, word, field(word, 12, 10));
        produce(op, sum, bit(word, 29) ? register_or_zero(word, 0) : register_or_sp(word, 0));
    } else if ((group == ADD_OR_SUBTRACT || group == LOGICAL) && !field(word, 23, 21)) {
        op->first = register_or_zero(word, 5);
        op->second = register_or_zero(word, 16);
        op->shift = field(word, 15, 10);
        produce(op, group == LOGICAL ? logical_actions[field(word, 30, 29)] : sum,
                register_or_zero(word, 0));
    } else if ((word & 0xffffc000) == 0xdac10000 || (word & 0xfffff800) == 0xdac14000) {
        return; /* it signs or strips a pointer, which a trace does where that is used */
    } else if (field(word, 28, 21) != CONDITIONAL_COMPARE) {
        produce(op, A64_OTHER, register_or_zero(word, 0));
    }
}

static void branch_to_register(struct a64_operation *op, uint32_t word)
{
    enum { BR, BLR, RET };
    uint32_t kind = field(word, 23, 21);
    bool authenticates = bit(word, 11);
    op->first = kind == RET && authenticates ? A64_LR : register_or_zero(word, 5);
    op->action = kind == BR    ? A64_JUMP
                 : kind == BLR ? A64_CALL
                 : kind == RET ? A64_RETURN
                               : A64_TRAP;
}

static void control(struct a64_operation *op, uint32_t word, addr_t address)
{
    if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
        op->action = bit(word, 31) ? A64_CALL : A64_JUMP;
        op->immediate = address + (signed_field(word, 25, 0) << 2);
    } else if ((word & 0x7c000000) == 0x34000000 || field(word, 31, 24) == 0x54) {
        bool tests_bit = bit(word, 25);
        op->action = A64_BRANCH;
        op->immediate = address + (signed_field(word, tests_bit ? 18 : 23, 5) << 2);
    } else if ((word & 0xfe000000) == 0xd6000000) {
        branch_to_register(op, word);
    } else if ((word & 0xffe0001f) == 0xd4000001) { /* svc */
        produce(op, A64_OTHER, A64_X0);
    } else if (field(word, 31, 24) == 0xd4) { /* brk, hlt, dcps */
        op->action = A64_TRAP;
    } else if ((word & 0xffe00000) == 0xd5200000) { /* mrs */
        produce(op, A64_OTHER, register_or_zero(word, 0));
    }
}

static void transfer(struct a64_operation *op, uint32_t word, bool loads, unsigned size)
{
    bool is_vector = bit(word, 26);
    op->action = loads ? A64_LOAD : A64_STORE;
    op->result = is_vector ? A64_ZERO : register_or_zero(word, 0);
    op->pair = is_vector || !op->is_pair ? A64_ZERO : register_or_zero(word, 10);
    op->size = is_vector ? 0 : size;
    if (loads)
        op->written |= register_bit(op->result) | register_bit(op->pair);
    if (op->writes_back)
        op->written |= register_bit(op->first);
}

static void transfer_pair(struct a64_operation *op, uint32_t word)
{
    enum { WHOLE_WORDS = 2 };
    uint32_t width = field(word, 31, 30);
    op->is_pair = true;
    op->immediate = signed_field(word, 21, 15) << (2 + (bit(word, 26) ? width : width >> 1));
    op->writes_back = bit(word, 23);
    op->post_indexed = op->writes_back && !bit(word, 24);
    transfer(op, word, bit(word, 22), width == WHOLE_WORDS ? WORD_SIZE : 0);
}

static void transfer_one(struct a64_operation *op, uint32_t word)
{
    enum { REGISTER_OFFSET = 2, PREFETCH = 2, WHOLE_WORD = 3, WHOLE_VECTOR = 4 };
    bool is_vector = bit(word, 26), extends_sign = !is_vector && bit(word, 23);
    unsigned scale = is_vector && bit(word, 23) ? WHOLE_VECTOR : field(word, 31, 30);
    if (bit(word, 24)) {
        op->immediate = (uint64_t)field(word, 21, 10) << scale;
    } else if (!bit(word, 21)) {
        op->immediate = signed_field(word, 20, 12);
        op->writes_back = bit(word, 10);
        op->post_indexed = op->writes_back && !bit(word, 11);
    } else if (field(word, 11, 10) == REGISTER_OFFSET) {
        take_extended_register(op, word, bit(word, 12) ? scale : 0);
    } else { /* an atomic one */
        produce(op, A64_OTHER, register_or_zero(word, 0));
        return;
    }
    if (!(extends_sign && scale == WHOLE_WORD && field(word, 23, 22) == PREFETCH))
        transfer(op, word, bit(word, 22) || extends_sign, extends_sign ? 0 : 1U << scale);
}

/* ld1, st1 and their kin, which save the vector registers. */
static void transfer_vectors(struct a64_operation *op, uint32_t word)
{
    static const uint8_t counts[16] = {
        [0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};
    if (!bit(word, 23))
        return;
    op->second = register_or_zero(word, 16);
    if (bit(word, 24) && op->second == A64_ZERO) { /* of single lanes */
        produce(op, A64_OTHER, op->first);
        return;
    }
    if (op->second == A64_ZERO)
        op->immediate = (uint64_t)counts[field(word, 15, 12)] * (bit(word, 30) ? 16 : 8);
    op->writes_back = op->post_indexed = true;
    transfer(op, word, bit(word, 22), 0);
}

/* The exclusive and ordered ones, and compare-and-swap. */
static void transfer_exclusively(struct a64_operation *op, uint32_t word)
{
    bool swaps = bit(word, 21) && (bit(word, 23) || !bit(word, 31));
    unsigned status = register_or_zero(word, 16);
    if (swaps)
        op->written = register_bit(status) | (bit(word, 23) ? 0 : register_bit(status + 1));
    else if (bit(word, 22))
        op->written = register_bit(register_or_zero(word, 0)) |
                      (bit(word, 21) ? register_bit(register_or_zero(word, 10)) : 0);
    else if (!bit(word, 23))
        op->written = register_bit(status);
}

static void load_or_store(struct a64_operation *op, uint32_t word, addr_t address)
{
    enum { EXCLUSIVE_OR_VECTORS, LITERAL, PAIR, ONE, PREFETCH = 3 };
    uint32_t group = field(word, 29, 28), width = field(word, 31, 30);
    op->first = register_or_sp(word, 5);
    if (group == ONE) {
        transfer_one(op, word);
    } else if (group == PAIR) {
        transfer_pair(op, word);
    } else if (group == EXCLUSIVE_OR_VECTORS) {
        (bit(word, 26) ? transfer_vectors : transfer_exclusively)(op, word);
    } else if (bit(word, 24)) { /* ordered, with an offset */
        produce(op, A64_OTHER, field(word, 23, 22) ? register_or_zero(word, 0) : A64_ZERO);
    } else if (width != PREFETCH) {
        op->first = A64_ZERO;
        op->immediate = address + (signed_field(word, 23, 5) << 2);
        transfer(op, word, true, width > 1 ? 0 : 4U << width);
    }
}

/* Those of the floating-point and vector instructions that put a result in an integer register. */
static bool moves_to_integer(uint32_t word)
{
    bool converts = (word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000;
    uint32_t opcode = field(word, 18, 16);
    bool from_integer = opcode == 2 || opcode == 3 || opcode == 7;
    return (converts && !from_integer) || (word & 0xbfe0ec00) == 0x0e002c00;
}

/* The same for SVE: it counts lanes, extracts one, or moves sp by a number of vectors. */
static void scalable_vectors(struct a64_operation *op, uint32_t word)
{
    if ((word & 0xffa0f800) == 0x04205000)
        produce(op, A64_OTHER, register_or_sp(word, 0));
    else if ((word & 0xff20e000) == 0x0420e000 || (word & 0xfffff800) == 0x04bf5000 ||
             (word & 0xff2ee000) == 0x0520a000 || (word & 0xff30c000) == 0x25208000)
        produce(op, A64_OTHER, register_or_zero(word, 0));
}

struct a64_operation a64_operation(uint32_t word, addr_t address)
{
    enum { RESERVED, SVE = 2, IMMEDIATE = 4, CONTROL = 5, REGISTERS = 5 };
    struct a64_operation op = {.result = A64_ZERO,
                               .pair = A64_ZERO,
                               .first = A64_ZERO,
                               .second = A64_ZERO,
                               .second_bits = 64};
    if (field(word, 28, 25) == SVE)
        scalable_vectors(&op, word);
    else if (field(word, 28, 27) == RESERVED)
        op.action = A64_TRAP;
    else if (field(word, 28, 26) == IMMEDIATE)
        data_with_immediate(&op, word, address);
    else if (field(word, 28, 26) == CONTROL)
        control(&op, word, address);
    else if (!bit(word, 25))
        load_or_store(&op, word, address);
    else if (field(word, 27, 25) == REGISTERS)
        data_with_registers(&op, word);
    else if (moves_to_integer(word))
        produce(&op, A64_OTHER, register_or_zero(word, 0));
    return op;
}

struct a64_operation a64_operation_at(const uint8_t *bytes, addr_t address)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return a64_operation(word, address);
}
