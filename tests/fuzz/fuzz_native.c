/* DWARF expressions, symbol tables, compressed debug sections and machine code. */
#include "cpu/listing.h"
#include "cpu/trace.h"
#include "fuzz.h"
#include "native/dwarf/unpack.h"
#include "native/elf/symbol_table.h"
#include "native/unwind/expression.h"

#include <dwarf.h>

/* libdw has split the expression into operations. Here each is its opcode and two operands. */
static void fuzz_dwarf_expression(struct arena *arena, struct cursor *input)
{
    enum { OPERATION_SIZE = 1 + 2 * WORD_SIZE };
    struct cursor whole = *input;
    size_t count = input->size / OPERATION_SIZE;
    Dwarf_Op *operations = ARENA_ARRAY(arena, Dwarf_Op, count);
    for (size_t i = 0; i < count; i++) {
        operations[i] = (Dwarf_Op){.atom = cursor_u8(input), .offset = 3 * i};
        operations[i].number = cursor_u64(input);
        operations[i].number2 = cursor_u64(input);
    }
    struct registers registers = {0};
    for (unsigned number = 0; number < 16; number += 2)
        register_set(&registers, number, MEMORY_START + number);
    struct target *memory = rest_as_memory(&whole);
    struct expression_frame frame = {memory, target_facts(memory)->cpu, &registers, MEMORY_START,
                                     .base = MEMORY_START};
    uint64_t result;
    evaluate_dwarf(&frame, (struct expression){operations, count}, &result);
}

static void seed_dwarf_expression(UNUSED struct arena *arena)
{
#define OPERATION(atom, number) atom, LE32(number), LE32(0), LE32(0), LE32(0)
    SEED_BYTES(OPERATION(DW_OP_breg6, 8), OPERATION(DW_OP_deref, 0), OPERATION(DW_OP_lit15, 0),
               OPERATION(DW_OP_and, 0), OPERATION(DW_OP_consts, 3), OPERATION(DW_OP_shl, 0));
    SEED_BYTES(OPERATION(DW_OP_call_frame_cfa, 0), OPERATION(DW_OP_dup, 0), OPERATION(DW_OP_bra, 0),
               OPERATION(DW_OP_const8s, 1), OPERATION(DW_OP_div, 0));
}

FUZZ_TARGET(dwarf_expression)

static void search_symbols(struct arena *arena, struct symbol_table table)
{
    symbol_named(&table, "main");
    for (size_t i = 0; i < min_u64(table.count, 32); i++) {
        const Elf64_Sym *symbol = symbol_at(arena, &table, table.symbols[i].st_value);
        REQUIRE(!symbol || range_holds(symbol_range(symbol), table.symbols[i].st_value));
        touch_text(symbol ? symbol_name(&table, symbol) : NULL);
    }
}

/* One ELF file, read as loaded in a target and as a file of ours. */
static void fuzz_symbols(struct arena *arena, struct cursor *input)
{
    struct image image = {
        .file = {"input", arena_copy(arena, input->bytes, input->size), input->size}};
    if (loaded_elf_read(rest_as_memory(input), MEMORY_START, &image.headers))
        search_symbols(arena, dynamic_symbols(&image));
    Elf *elf = local_file_elf(&image.file);
    if (!elf)
        return;
    search_symbols(arena, section_symbols(elf, section_named(elf, ".symtab")));
    struct unpacking *unpacking = unpack_dwarf(arena, elf, MEMORY_START);
    if (unpacking) {
        unpacked_from_unit(unpacking, MEMORY_START);
        section_named(unpacked_elf(unpacking), ".debug_info");
    }
    unpacking_close(unpacking);
    elf_end(elf);
}

static void seed_symbols(UNUSED struct arena *arena)
{
    struct file {
        Elf64_Ehdr header;
        Elf64_Phdr segments[2];
        Elf64_Dyn dynamic[5];
        uint32_t hash[9];
        Elf64_Sym symbols[3];
        char names[32];
        Elf64_Chdr packing;
        uint8_t packed[16];
        Elf64_Shdr sections[4];
    };
#define AT(member) offsetof(struct file, member)
    enum { MAIN = 1, SYMTAB = 6, DEBUG_INFO = 14 };
    struct file file = {
        {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         ET_DYN,
         EM_X86_64,
         EV_CURRENT,
         0,
         AT(segments),
         AT(sections),
         0,
         sizeof(Elf64_Ehdr),
         sizeof(Elf64_Phdr),
         2,
         sizeof(Elf64_Shdr),
         4,
         1},
        {{PT_LOAD, PF_R, .p_filesz = sizeof file, .p_memsz = sizeof file},
         {PT_DYNAMIC, PF_R, AT(dynamic), AT(dynamic), .p_filesz = sizeof file.dynamic}},
        {{DT_GNU_HASH, {AT(hash)}},
         {DT_SYMTAB, {AT(symbols)}},
         {DT_STRTAB, {AT(names)}},
         {DT_STRSZ, {sizeof file.names}}},
        {1, 1, 1, 0, 0, 0, 1, 0, 1},
        {{0}, {MAIN, STT_FUNC, 0, 1, 0x100, 0x20}, {SYMTAB, STT_OBJECT, 0, 1, 0x110, 0x4000}},
        "\0main\0.symtab\0.debug_info",
        {ELFCOMPRESS_ZLIB, .ch_size = 1},
        {0x78, 0x9c, 0x63, 0, 0, 0, 1, 0, 1}, /* one zero */
        {{0},
         {0, SHT_STRTAB, .sh_offset = AT(names), sizeof file.names},
         {SYMTAB, SHT_SYMTAB, .sh_offset = AT(symbols), sizeof file.symbols, .sh_link = 1},
         {DEBUG_INFO, SHT_PROGBITS, SHF_COMPRESSED, .sh_offset = AT(packing),
          sizeof file.packing + 9}}};
    add_seed(&file, sizeof file);
}

FUZZ_TARGET(symbols)

static bool read_memory(void *target, addr_t address, void *buffer, size_t size)
{
    return target_read(target, address, buffer, size);
}

static enum trace_verdict follow_every_path(UNUSED void *visitor, UNUSED enum trace_event event,
                                            UNUSED const struct trace *trace)
{
    return TRACE_GO_ON;
}

/* The bytes are the code and also the stack. */
static void run_instructions(struct arena *arena, const struct cursor *input, struct target *target,
                             const struct cpu *cpu)
{
    struct range code = {MEMORY_START, MEMORY_START + input->size};
    struct registers start = {0};
    register_set(&start, cpu->pc, code.start);
    register_set(&start, cpu->sp, code.start + input->size / 2);
    register_set(&start, cpu->fp, code.end - WORD_SIZE);
    trace_from(
        &(struct trace_plan){cpu, code, target, read_memory, NULL, .visit = follow_every_path},
        &start);

    struct kept_value value;
    cpu->find_printed_value(input->bytes, code, code.end, code.start + 0x107, &value);

    address_list boundaries = {0};
    LIST_ADD(arena, &boundaries, code.start + input->size / 3);
    code_piece_list pieces = split_code(cpu, arena, input->bytes, code, &boundaries);
    uint64_t covered = 0;
    LIST_EACH (piece, &pieces) {
        REQUIRE(piece->offset == covered && piece->length);
        covered += piece->length;
    }
    REQUIRE(covered == input->size);
}

static void fuzz_instructions(struct arena *arena, struct cursor *input)
{
    struct target *target = rest_as_memory(input);
    run_instructions(arena, input, target, cpu_for_machine(EM_X86_64));
    run_instructions(arena, input, target, cpu_for_machine(EM_AARCH64));
}

static void seed_instructions(UNUSED struct arena *arena)
{
    /* push rbp; mov rbp, rsp; and rsp, -32; je +5; call +0x100; mov [rsp+8], rbx; leave; ret */
    SEED_TEXT("\x55\x48\x89\xe5\x48\x83\xe4\xe0\x74\x05\xe8\0\1\0\0\x48\x89\x5c\x24\x08\xc9\xc3");
    /* lea rsi, [rip+0x100]; mov rdx, r12; call; call; add rsp, 16; pop rbp; jmp [rax*8] */
    SEED_TEXT("\x48\x8d\x35\0\1\0\0\x4c\x89\xe2\xe8\0\2\0\0\xe8\0\2\0\0\x48\x83\xc4\x10\x5d"
              "\xff\x24\xc5\0\0\1\0");
}

FUZZ_TARGET(instructions)
