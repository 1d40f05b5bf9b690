#include "cpu/aarch64/operation.h"
#include "hotspot/cpu/port.h"
#include "target/redaction.h"

enum { SCRATCH_REGISTER = A64_X0 + 8, METHOD_REGISTER = A64_X0 + 12, BCP_REGISTER = A64_X0 + 22 };

/* C's, turned by one so that a native method's JNIEnv displaces none. */
static const unsigned integer_parameters[] = {1, 2, 3, 4, 5, 6, 7, 0};

static const struct saved_by_call_stub call_stub_saves[] = {
    {-9, 19},  {-10, 20}, {-11, 21}, {-12, 22}, {-13, 23},
    {-14, 24}, {-15, 25}, {-16, 26}, {-17, 27}, {-18, 28}};

static bool is_tested(int release)
{
    return release == 11 || release == 17 || release == 21 || release == 25;
}

static unsigned sender_sp(int release)
{
    return A64_X0 + (release >= 20 ? 19 : 13);
}

/* Some builds end the record with a flag. Virtual threads added a pointer before fp. */
static uint64_t frame_record_fp(int release, UNUSED uint64_t size)
{
    return (release >= 19 ? 5 : 4) * (uint64_t)WORD_SIZE;
}

static uint32_t word_at(struct reader *reader, addr_t pc, unsigned index)
{
    return read_u32(reader, pc + (addr_t)index * A64_INSTRUCTION_SIZE);
}

/* ldr wzr, [page] */
static bool is_safepoint_poll(struct reader *reader, addr_t pc)
{
    return (word_at(reader, pc, 0) & 0xfffffc1f) == 0xb940001f;
}

static const uint32_t width_bit = 1 << 30;

/* ldr w1 or x1, [x0]; mov x0, x1; ret. In libjvm: ldr w0 or x0, [x0]; ret; and then the same move.
 */
static bool fetches_safely(struct reader *reader, addr_t pc, bool generated)
{
    const uint32_t load = 0xb9400000, ret = 0xd65f03c0;
    struct a64_operation move = a64_operation(word_at(reader, pc, generated ? 1 : 2), 0);
    return (word_at(reader, pc, 0) & ~width_bit) == (load | generated) &&
           word_at(reader, pc, generated ? 2 : 1) == ret && move.action == A64_OR &&
           move.result == A64_X0 && move.second == A64_X0 + 1;
}

/* Getters look the same. But libjvm's two, for 32 and 64 bits, follow each other. */
static bool is_safe_fetch(struct reader *reader, addr_t pc, bool generated)
{
    enum { SIZE = 4 * A64_INSTRUCTION_SIZE };
    uint32_t load = word_at(reader, pc, 0);
    addr_t other = load & width_bit ? pc - SIZE : pc + SIZE;
    return fetches_safely(reader, pc, generated) &&
           (generated || (word_at(reader, other, 0) == (load ^ width_bit) &&
                          fetches_safely(reader, other, false)));
}

/* dcps1, at an entry that may no longer be used, or where a deoptimized frame will be returned to.
 */
static bool is_patched_trap(struct reader *reader, addr_t pc)
{
    uint32_t word = word_at(reader, pc, 0);
    return word == 0xd4bbd5a1 || word == 0xd4ade001;
}

/* isb; and the three instructions that set x12. */
static addr_t call_stub_method(struct reader *reader, addr_t pc)
{
    const uint32_t isb = 0xd5033fdf;
    if (word_at(reader, pc, 0) != isb)
        return 0;
    const uint32_t words[] = {word_at(reader, pc, 1), word_at(reader, pc, 2),
                              word_at(reader, pc, 3)};
    struct instruction first;
    return a64_operation(words[0], 0).result == METHOD_REGISTER &&
                   a64_decode((const uint8_t *)words, sizeof words, pc, &first)
               ? first.immediate
               : 0;
}

/* A constant that is a mask is written as an `orr` with the zero register. */
static bool sets_trap_request(const uint8_t *instruction, size_t length, int32_t *request)
{
    if (length != A64_INSTRUCTION_SIZE)
        return false;
    struct a64_operation op = a64_operation_at(instruction, 0);
    *request = (int32_t)(uint32_t)op.immediate;
    return op.result == integer_parameters[0] && op.narrow &&
           (op.action == A64_CONSTANT ||
            (op.action == A64_OR && op.first == A64_ZERO && op.second == A64_ZERO));
}

/* ldr w8, guard */
static addr_t find_entry_colour(struct target *target, const uint8_t *code, size_t size,
                                addr_t entry)
{
    for (size_t at = 0; at + A64_INSTRUCTION_SIZE <= size; at += A64_INSTRUCTION_SIZE) {
        struct a64_operation op = a64_operation_at(code + at, entry + at);
        if (op.action == A64_LOAD && op.first == A64_ZERO && op.result == SCRATCH_REGISTER &&
            op.size == sizeof(uint32_t))
            return target_confirm(target, entry + at, A64_INSTRUCTION_SIZE) ? op.immediate : 0;
    }
    return 0;
}

const struct port port_aarch64 = {
    .oldest_release = 11,
    .is_tested = is_tested,
    .bcp = BCP_REGISTER,
    .sender_sp = sender_sp,
    .thrower = NO_REGISTER,
    .integer_parameters = integer_parameters,
    .integer_parameter_count = COUNT_OF(integer_parameters),
    .first_float_parameter = A64_V0,
    .numbered_registers = A64_SP,
    .call_stub_saves = call_stub_saves,
    .call_stub_save_count = COUNT_OF(call_stub_saves),
    .call_wrapper_slot = -8,
    .pads_interpreted_frame = true,
    .reserves_operands = true,
    .frame_record_fp = frame_record_fp,
    .call_size = A64_INSTRUCTION_SIZE,
    .is_safepoint_poll = is_safepoint_poll,
    .is_safe_fetch = is_safe_fetch,
    .is_patched_trap = is_patched_trap,
    .call_stub_method = call_stub_method,
    .sets_trap_request = sets_trap_request,
    .find_entry_colour = find_entry_colour,
    .inverts_remap_bits = true,
};
