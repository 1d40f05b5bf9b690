#include "openj9/cpu/linkage.h"

enum { FLOAT_PARAMETER_REGISTERS = 8, ENTRY_FRAME_POINTER = WORD_SIZE };

static const unsigned j9_order[] = {X86_RAX, X86_RBX, X86_RCX, X86_RDX, X86_RDI, X86_RSI,
                                    X86_RBP, X86_RSP, X86_R8,  X86_R9,  X86_R10, X86_R11,
                                    X86_R12, X86_R13, X86_R14, X86_R15};
/* Those that compiled code preserves, in the order of a J9SFJ2IFrame. */
static const unsigned java_preserved[] = {X86_RBX, X86_R15, X86_R14, X86_R13,
                                          X86_R12, X86_R11, X86_R10, X86_R9};
/* Those that C preserves, in the order in which the entry routine pushes them. */
static const unsigned c_preserved[] = {X86_RBX, X86_R12, X86_R13, X86_R14, X86_R15};
static const unsigned integer_parameters[] = {X86_RAX, X86_RSI, X86_RDX, X86_RCX};

unsigned j9_register(unsigned number)
{
    return j9_order[number % COUNT_OF(j9_order)];
}

static void load(struct target *target, addr_t address, unsigned number,
                 struct registers *registers)
{
    uint64_t value;
    if (target_read(target, address, &value, sizeof value))
        register_set(registers, number, value);
    else
        register_forget(registers, number);
}

static uint64_t bits_of(const unsigned *numbers, size_t count)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= register_bit(numbers[i]);
    return bits;
}

/* Some helpers save only what C preserves, and the rest of the area is then left from before. */
void load_helper_registers(struct target *target, addr_t area, struct registers *registers)
{
    for (size_t i = 0; i < COUNT_OF(j9_order); i++)
        load(target, area + i * WORD_SIZE, j9_order[i], registers);
    registers->known &= bits_of(c_preserved, COUNT_OF(c_preserved));
}

void load_j2i_registers(struct target *target, addr_t area, struct registers *registers)
{
    registers->known = 0;
    for (size_t i = 0; i < COUNT_OF(java_preserved); i++)
        load(target, area + i * WORD_SIZE, java_preserved[i], registers);
}

void restore_compiled_registers(struct target *target, addr_t area, uint32_t saved,
                                struct registers *registers)
{
    for (size_t i = 0, slot = 0; i < COUNT_OF(j9_order); i++) {
        if (saved >> i & 1)
            load(target, area ? area + slot++ * WORD_SIZE : 0, j9_order[i], registers);
    }
    registers->known &= bits_of(java_preserved, COUNT_OF(java_preserved));
}

bool leave_entry_frame(struct target *target, addr_t machine_sp, struct registers *registers)
{
    struct reader reader = reader_of(target);
    addr_t frame = read_pointer(&reader, machine_sp + ENTRY_FRAME_POINTER);
    addr_t pc = read_pointer(&reader, frame + WORD_SIZE);
    if (reader.failed || frame <= machine_sp || frame - machine_sp > TARGET_PAGE_SIZE)
        return false;
    registers->known = 0;
    register_set(registers, X86_RIP, pc);
    register_set(registers, X86_RSP, frame + 2 * (addr_t)WORD_SIZE);
    load(target, frame, X86_RBP, registers);
    for (size_t i = 0; i < COUNT_OF(c_preserved); i++)
        load(target, frame - (i + 1) * WORD_SIZE, c_preserved[i], registers);
    return true;
}

addr_t direct_callee(struct target *target, addr_t return_address)
{
    enum { CALL = 0xe8, CALL_SIZE = 5 };
    struct reader reader = reader_of(target);
    int32_t distance = read_i32(&reader, return_address - sizeof distance);
    bool direct = read_u8(&reader, return_address - CALL_SIZE) == CALL && !reader.failed;
    return direct ? return_address + (addr_t)(int64_t)distance : 0;
}

addr_t helper_trampoline_target(struct target *target, addr_t trampoline)
{
    enum { JUMP_THROUGH_NEXT_WORD = 0x25ff, JUMP_SIZE = 6 };
    struct reader reader = reader_of(target);
    bool jumps = read_u16(&reader, trampoline) == JUMP_THROUGH_NEXT_WORD &&
                 !read_u32(&reader, trampoline + sizeof(uint16_t));
    return jumps ? read_pointer(&reader, trampoline + JUMP_SIZE) : 0;
}

/* Every parameter has a home above the return address, the last one nearest, as if interpreted. */
void j9_parameter_locations(struct vm *vm UNUSED, const enum java_type *types, size_t count,
                            struct value_location *locations)
{
    addr_t home = WORD_SIZE;
    for (size_t i = 0; i < count; i++)
        home += (addr_t)java_type_slots(types[i]) * WORD_SIZE;
    for (size_t i = 0, integers = 0, floats = 0; i < count; i++) {
        home -= (addr_t)java_type_slots(types[i]) * WORD_SIZE;
        bool is_float = types[i] == JAVA_FLOAT || types[i] == JAVA_DOUBLE;
        locations[i] = (struct value_location){.kind = LOCATION_REGISTER};
        if (is_float && floats < FLOAT_PARAMETER_REGISTERS)
            locations[i].register_number = X86_XMM0 + floats++;
        else if (!is_float && integers < COUNT_OF(integer_parameters))
            locations[i].register_number = integer_parameters[integers++];
        else
            locations[i] = (struct value_location){.kind = LOCATION_MEMORY, .address = home};
    }
}

bool j9_knows_cpu(const struct cpu *cpu)
{
    return cpu == &cpu_x86_64;
}
