#include "cpu/x86_64/x86_64.h"
#include "hotspot/cpu/port.h"
#include "target/redaction.h"

/* C's, turned by one so that a native method's JNIEnv displaces none. */
static const unsigned integer_parameters[] = {X86_RSI, X86_RDX, X86_RCX, X86_R8, X86_R9, X86_RDI};

static const struct saved_by_call_stub call_stub_saves[] = {
    {-7, X86_RBX}, {-8, X86_R12}, {-9, X86_R13}, {-10, X86_R14}, {-11, X86_R15}};

static bool is_tested(int release)
{
    return release == 8 || release == 11 || release == 17 || (release >= 20 && release <= 25);
}

static unsigned sender_sp(UNUSED int release)
{
    return X86_R13;
}

static uint64_t frame_record_fp(UNUSED int release, uint64_t size)
{
    return size - 2 * (uint64_t)WORD_SIZE;
}

/* None of the patterns has a zero byte. */
static bool code_is(const struct reader *reader, addr_t pc, const char *pattern)
{
    char bytes[MAX_INSTRUCTION_SIZE];
    size_t size = strlen(pattern);
    return target_read(reader->target, pc, bytes, size) && memcmp(bytes, pattern, size) == 0;
}

/* test [page], eax */
static bool is_safepoint_poll(struct reader *reader, addr_t pc)
{
    enum { REX_B = 0x41, TEST = 0x85, MODRM_REGISTER_BITS = 0x38 };
    addr_t opcode = pc + (read_u8(reader, pc) == REX_B);
    return read_u8(reader, opcode) == TEST && !(read_u8(reader, opcode + 1) & MODRM_REGISTER_BITS);
}

static bool is_safe_fetch(struct reader *reader, addr_t pc, bool generated)
{
    if (generated) /* mov esi or rsi, [rdi]; mov rax, rsi; ret */
        return code_is(reader, pc, "\x8b\x37\x48\x8b\xc6\xc3") ||
               code_is(reader, pc, "\x48\x8b\x37\x48\x8b\xc6\xc3");
    /* mov eax or rax, [rdi]; ret; and the same move from the default value */
    return code_is(reader, pc, "\x8b\x07\xc3\x89\xf0\xc3") ||
           code_is(reader, pc, "\x48\x8b\x07\xc3\x48\x89\xf0\xc3");
}

/* Since JDK 21 a frame is deoptimized by putting `ud0` where its callee will return to. */
static bool is_patched_trap(struct reader *reader, addr_t pc)
{
    return code_is(reader, pc, "\x0f\xff");
}

static addr_t call_stub_method(struct reader *reader, addr_t pc)
{
    enum { MOV_RBX = 0xbb48 };
    return read_u16(reader, pc) == MOV_RBX ? read_pointer(reader, pc + sizeof(uint16_t)) : 0;
}

static bool sets_trap_request(const uint8_t *instruction, size_t length, int32_t *request)
{
    enum { MOV_ESI = 0xbe };
    if (length != 1 + sizeof *request || instruction[0] != MOV_ESI)
        return false;
    memcpy(request, instruction + 1, sizeof *request);
    return true;
}

/* cmp dword [r15+d8], colour */
static addr_t find_entry_colour(struct target *target, const uint8_t *code, size_t size,
                                addr_t entry)
{
    enum { COLOUR_OFFSET = 4 };
    static const uint8_t compare[] = {0x41, 0x81, 0x7f};
    const uint8_t *found = memmem(code, size, compare, sizeof compare);
    addr_t barrier = found ? entry + (addr_t)(found - code) : 0;
    return barrier && target_confirm(target, barrier, sizeof compare) ? barrier + COLOUR_OFFSET : 0;
}

const struct port port_x86_64 = {
    .oldest_release = 8,
    .is_tested = is_tested,
    .bcp = X86_R13,
    .sender_sp = sender_sp,
    .thrower = X86_RDX,
    .integer_parameters = integer_parameters,
    .integer_parameter_count = COUNT_OF(integer_parameters),
    .first_float_parameter = X86_XMM0,
    .call_stub_saves = call_stub_saves,
    .call_stub_save_count = COUNT_OF(call_stub_saves),
    .frame_record_fp = frame_record_fp,
    .call_size = 5,
    .is_safepoint_poll = is_safepoint_poll,
    .is_safe_fetch = is_safe_fetch,
    .is_patched_trap = is_patched_trap,
    .call_stub_method = call_stub_method,
    .sets_trap_request = sets_trap_request,
    .find_entry_colour = find_entry_colour,
};
