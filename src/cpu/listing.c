#include "cpu/listing.h"

enum { MAX_DATA_PIECE = 8 };

enum mark { MARK_NONE, MARK_BOUNDARY, MARK_INSIDE };

struct splitter {
    const struct cpu *cpu;
    struct arena *scratch;
    const uint8_t *bytes;
    struct range range;
    uint8_t *marks;       /* by offset */
    address_list pending; /* boundaries that have not been followed yet */
};

static void add_boundary(struct splitter *splitter, addr_t address)
{
    if (!range_holds(splitter->range, address) ||
        splitter->marks[address - splitter->range.start] != MARK_NONE)
        return;
    splitter->marks[address - splitter->range.start] = MARK_BOUNDARY;
    LIST_ADD(splitter->scratch, &splitter->pending, address);
}

/* Bytes that decode only by running over a boundary are no instruction. */
static bool decode_at(const struct splitter *splitter, addr_t address,
                      struct instruction *instruction)
{
    size_t offset = address - splitter->range.start;
    if (!splitter->cpu->decode(splitter->bytes + offset, splitter->range.end - address, address,
                               instruction))
        return false;
    for (unsigned i = 1; i < instruction->length; i++) {
        if (splitter->marks[offset + i] == MARK_BOUNDARY)
            return false;
    }
    return true;
}

/* Wherever control can go from a boundary is a boundary too. */
static void follow_control(struct splitter *splitter)
{
    while (splitter->pending.count) {
        addr_t address = splitter->pending.items[--splitter->pending.count];
        struct instruction instruction;
        if (!decode_at(splitter, address, &instruction))
            continue;
        for (unsigned i = 1; i < instruction.length; i++)
            splitter->marks[address - splitter->range.start + i] = MARK_INSIDE;
        if (instruction.target)
            add_boundary(splitter, instruction.target);
        if (instruction.falls_through)
            add_boundary(splitter, address + instruction.length);
    }
}

code_piece_list split_code(const struct cpu *cpu, struct arena *arena, const uint8_t *bytes,
                           struct range range, const address_list *boundaries)
{
    SCRATCH_ARENA(scratch);
    size_t size = range.end - range.start;
    struct splitter splitter = {cpu, &scratch, bytes, range, arena_alloc(&scratch, size), {0}};
    LIST_EACH (boundary, boundaries)
        add_boundary(&splitter, *boundary);
    follow_control(&splitter);

    code_piece_list pieces = {0};
    for (uint32_t offset = 0; offset < size;) {
        struct instruction instruction;
        bool data = !decode_at(&splitter, range.start + offset, &instruction);
        bool proven = splitter.marks[offset] == MARK_BOUNDARY;
        uint8_t length = (uint8_t)(data ? min_u64(cpu->instruction_alignment, size - offset)
                                        : instruction.length);
        struct code_piece *last = pieces.count ? &pieces.items[pieces.count - 1] : NULL;
        if (data && !proven && last && last->data && last->length < MAX_DATA_PIECE)
            last->length += length;
        else
            LIST_ADD(arena, &pieces, (struct code_piece){offset, length, data, !data && !proven});
        offset += length;
    }
    return pieces;
}

addr_t last_join(const struct cpu *cpu, const uint8_t *bytes, struct range function, addr_t pc)
{
    addr_t join = function.start;
    struct instruction instruction;
    for (addr_t at = function.start; at < function.end; at += instruction.length) {
        if (!cpu->decode(bytes + (at - function.start), function.end - at, at, &instruction))
            return pc;
        if (instruction.target < pc)
            join = max_u64(join, instruction.target);
        if (!instruction.falls_through && at < pc)
            join = max_u64(join, at + instruction.length);
    }
    return join;
}
