#include "native/dwarf/unpack.h"

#include "base/host.h"
#include "base/worker.h"
#include "native/dwarf/unit_ranges.h"
#include "native/elf/image.h"

#include <libdeflate.h>
#include <sys/mman.h>

enum {
    MAX_DEFLATE_RATIO = 1032, /* no deflate stream does better */
    NAME_SIZE = 24,
    POPULATED_SIZE = 256 << 10, /* at a time, since the other thread cannot map memory meanwhile */
    MAX_UNIT_VIEWS = 64,
    NEIGHBOURS_SIZE = 192 << 10, /* of the units that are inflated after the last expected one */
    /* Where libdeflate stops for lack of room, it may have left out this much: a stored block. */
    UNFINISHED_SIZE = 64 << 10,
};

static const char names[][NAME_SIZE] = {
    "",
    ".debug_info",
    ".debug_aranges",
    ".shstrtab",
    ".gnu_debugaltlink",
    ".debug_line",
    ".debug_abbrev",
    ".debug_addr",
    ".debug_line_str",
    ".debug_ranges",
    ".debug_rnglists",
    ".debug_str",
    ".debug_str_offsets",
    ".debug_loc",
    ".debug_loclists",
    ".debug_types",
};

enum {
    INFO_SECTION = 1,
    RANGES_SECTION,
    NAMES_SECTION,
    SHARED_LINK_SECTION,
    SECTION_COUNT = COUNT_OF(names),
    /* These two are zeros until variables are asked for. */
    LOCATIONS_SECTION = SECTION_COUNT - 3,
    LOCATION_LISTS_SECTION,
};

struct preamble {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTION_COUNT];
};

/* The sections again, under headers whose .debug_info begins at one of the units. */
struct unit_view {
    uint64_t unit_offset;
    Elf *elf;
    Dwarf *dwarf;
};

struct source {
    const uint8_t *bytes;
    size_t size, unpacked_size;
    bool deflated;
};

struct unpacking {
    Elf64_Ehdr header; /* of the original */
    struct source sources[SECTION_COUNT];
    struct local_file file; /* the whole file's preamble, those of the views, and the sections */
    Elf *elf;
    struct unit_view views[MAX_UNIT_VIEWS];
    size_t view_count;
    addr_t last_expected;
    bool info_is_partial; /* its header has the size of what there is */
    bool wants_locations;
    pthread_t worker;
    bool working, out_of_memory;
    size_t next_section; /* of the smaller ones, which go to whichever thread is free */
};

enum { PREAMBLES_SIZE = (1 + MAX_UNIT_VIEWS) * sizeof(struct preamble) };

/* Empty for a section that is absent, or that we cannot unpack. */
static struct source source_of(Elf *elf, const char *name)
{
    Elf_Scn *section = section_named(elf, name);
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    GElf_Shdr header;
    Elf64_Chdr packing;
    if (!data || !data->d_buf || !gelf_getshdr(section, &header))
        return (struct source){0};
    if (!(header.sh_flags & SHF_COMPRESSED))
        return (struct source){data->d_buf, data->d_size, data->d_size, false};
    if (data->d_size < sizeof packing)
        return (struct source){0};
    memcpy(&packing, data->d_buf, sizeof packing);
    if (packing.ch_type != ELFCOMPRESS_ZLIB || packing.ch_size / MAX_DEFLATE_RATIO > data->d_size)
        return (struct source){0};
    return (struct source){(const uint8_t *)data->d_buf + sizeof packing,
                           data->d_size - sizeof packing, packing.ch_size, true};
}

/*
 * Halves the cost of faulting the pages in. Huge pages are cheaper still at best, but dearer where
 * a virtual machine has given its free ones back to the host.
 */
static void populate(uint8_t *bytes, size_t size)
{
#ifdef MADV_POPULATE_WRITE
    uint8_t *end = bytes + size;
    for (bytes -= (uintptr_t)bytes % host_page_size(); bytes < end; bytes += POPULATED_SIZE)
        madvise(bytes, min_u64((size_t)(end - bytes), POPULATED_SIZE), MADV_POPULATE_WRITE);
#endif
}

/* `room` is less than the section's size when only its start is wanted. */
static bool unpack_section(struct unpacking *unpacking, const struct source *source, uint8_t *bytes,
                           size_t room)
{
    if (!source->deflated)
        return source->size && memcpy(bytes, source->bytes, source->size);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        __atomic_store_n(&unpacking->out_of_memory, true, __ATOMIC_RELAXED);
    enum libdeflate_result expected =
        room < source->unpacked_size ? LIBDEFLATE_INSUFFICIENT_SPACE : LIBDEFLATE_SUCCESS;
    bool unpacked = inflater && libdeflate_zlib_decompress(inflater, source->bytes, source->size,
                                                           bytes, room, NULL) == expected;
    libdeflate_free_decompressor(inflater);
    return unpacked;
}

static Elf64_Shdr *section_header(const struct unpacking *unpacking, size_t index)
{
    return &((struct preamble *)unpacking->file.bytes)->sections[index];
}

static struct cursor section_bytes(const struct unpacking *unpacking, size_t index)
{
    const Elf64_Shdr *header = section_header(unpacking, index);
    return cursor_over(unpacking->file.bytes + header->sh_offset, header->sh_size);
}

/* A section that cannot be unpacked gets an empty header, which libdw passes over. */
static void add_start_of_section(struct unpacking *unpacking, size_t index, size_t size)
{
    /* The last first: .debug_info comes at the end, where pages that it leaves cost nothing. */
    size_t offset = PREAMBLES_SIZE;
    for (size_t i = SECTION_COUNT - 1; i > index; i--)
        offset += unpacking->sources[i].unpacked_size;
    const struct source *source = &unpacking->sources[index];
    size_t room = min_u64(size + UNFINISHED_SIZE, source->unpacked_size);
    Elf64_Shdr header = {.sh_name = index * NAME_SIZE,
                         .sh_type = index == NAMES_SECTION ? SHT_STRTAB : SHT_PROGBITS,
                         .sh_offset = offset,
                         .sh_size = size};
    if ((index == LOCATIONS_SECTION || index == LOCATION_LISTS_SECTION) &&
        !unpacking->wants_locations) {
        *section_header(unpacking, index) = size ? header : (Elf64_Shdr){0};
        return;
    }
    populate(unpacking->file.bytes + offset, room);
    bool unpacked = unpack_section(unpacking, source, unpacking->file.bytes + offset, room);
    *section_header(unpacking, index) = unpacked ? header : (Elf64_Shdr){0};
}

static void add_section(struct unpacking *unpacking, size_t index)
{
    add_start_of_section(unpacking, index, unpacking->sources[index].unpacked_size);
}

static void add_expected_units(struct unpacking *unpacking)
{
    add_section(unpacking, RANGES_SECTION);
    uint64_t offset, size = unpacking->sources[INFO_SECTION].unpacked_size;
    unpacking->info_is_partial = unpacking->last_expected &&
                                 unit_at_address(section_bytes(unpacking, RANGES_SECTION),
                                                 unpacking->last_expected, &offset) &&
                                 offset + NEIGHBOURS_SIZE < size;
    add_start_of_section(unpacking, INFO_SECTION,
                         unpacking->info_is_partial ? offset + NEIGHBOURS_SIZE : size);
}

static void add_smaller_sections(struct unpacking *unpacking)
{
    for (size_t i;
         (i = __atomic_add_fetch(&unpacking->next_section, 1, __ATOMIC_RELAXED)) < SECTION_COUNT;)
        add_section(unpacking, i);
}

static void *add_sections(void *unpacking)
{
    add_expected_units(unpacking);
    add_smaller_sections(unpacking);
    return NULL;
}

struct unpacking *unpack_dwarf(struct arena *arena, Elf *elf, addr_t last_expected)
{
    if (!source_of(elf, names[INFO_SECTION]).deflated)
        return NULL;
    struct unpacking *unpacking = ARENA_NEW(arena, struct unpacking);
    unpacking->last_expected = last_expected;
    unpacking->next_section = RANGES_SECTION;
    struct source *sources = unpacking->sources;
    size_t size = PREAMBLES_SIZE;
    for (size_t i = INFO_SECTION; i < SECTION_COUNT; i++) {
        sources[i] = i == NAMES_SECTION ? (struct source){(const uint8_t *)names, sizeof names,
                                                          sizeof names, false}
                                        : source_of(elf, names[i]);
        size += sources[i].unpacked_size;
    }
    uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    unpacking->file = (struct local_file){.bytes = bytes, .size = size};
    gelf_getehdr(elf, &unpacking->header);
    unpacking->working = start_worker_beside(&unpacking->worker, add_sections, unpacking) == 0;
    if (!unpacking->working)
        add_sections(unpacking);
    return unpacking;
}

static void await_worker(struct unpacking *unpacking)
{
    if (unpacking->working)
        pthread_join(unpacking->worker, NULL);
    unpacking->working = false;
}

static void finish_expected(struct unpacking *unpacking)
{
    add_smaller_sections(unpacking);
    Elf64_Ehdr *header = &((struct preamble *)unpacking->file.bytes)->header;
    *header = unpacking->header;
    header->e_phoff = header->e_phnum = 0;
    header->e_shoff = offsetof(struct preamble, sections);
    header->e_shnum = SECTION_COUNT;
    header->e_shstrndx = NAMES_SECTION;
    await_worker(unpacking);
    if (unpacking->out_of_memory)
        out_of_memory();
}

Elf *unpacked_elf(struct unpacking *unpacking)
{
    if (unpacking->elf)
        return unpacking->elf;
    finish_expected(unpacking);
    if (unpacking->info_is_partial)
        add_section(unpacking, INFO_SECTION);
    unpacking->info_is_partial = false;
    if (unpacking->out_of_memory)
        out_of_memory();
    unpacking->elf = local_file_elf(&unpacking->file);
    return unpacking->elf;
}

void unpack_locations(struct unpacking *unpacking)
{
    if (unpacking->wants_locations)
        return;
    unpacked_elf(unpacking);
    unpacking->wants_locations = true;
    for (size_t i = LOCATIONS_SECTION; i <= LOCATION_LISTS_SECTION; i++)
        if (unpacking->sources[i].size)
            add_section(unpacking, i);
    if (unpacking->out_of_memory)
        out_of_memory();
}

static Dwarf *add_view(struct unpacking *unpacking, uint64_t unit_offset)
{
    struct unit_view *view = &unpacking->views[unpacking->view_count++];
    struct preamble *whole = (struct preamble *)unpacking->file.bytes;
    struct preamble *preamble = whole + unpacking->view_count;
    size_t skipped = unpacking->view_count * sizeof *preamble;
    *preamble = *whole;
    for (size_t i = INFO_SECTION; i < SECTION_COUNT; i++)
        if (preamble->sections[i].sh_size)
            preamble->sections[i].sh_offset -= skipped;
    preamble->sections[INFO_SECTION].sh_offset += unit_offset;
    preamble->sections[INFO_SECTION].sh_size -= unit_offset;
    struct local_file file = {.bytes = (uint8_t *)preamble, .size = unpacking->file.size - skipped};
    view->unit_offset = unit_offset;
    view->elf = local_file_elf(&file);
    view->dwarf = view->elf ? NEEDING_MEMORY(dwarf_begin_elf(view->elf, DWARF_C_READ, NULL)) : NULL;
    if (view->dwarf)
        dwarf_new_oom_handler(view->dwarf, out_of_memory);
    return view->dwarf;
}

static bool has_whole_unit(const struct unpacking *unpacking, uint64_t offset)
{
    struct cursor info = section_bytes(unpacking, INFO_SECTION);
    cursor_seek(&info, offset);
    return cursor_take(&info, cursor_u32(&info)) && !info.failed;
}

Dwarf *unpacked_from_unit(struct unpacking *unpacking, addr_t address)
{
    /* Only the whole file's DWARF is given the file that dwz has moved a part of it to. */
    if (unpacking->sources[SHARED_LINK_SECTION].size)
        return NULL;
    finish_expected(unpacking);
    uint64_t offset;
    if (!unit_at_address(section_bytes(unpacking, RANGES_SECTION), address, &offset) ||
        !has_whole_unit(unpacking, offset))
        return NULL;
    for (size_t i = 0; i < unpacking->view_count; i++)
        if (unpacking->views[i].unit_offset == offset)
            return unpacking->views[i].dwarf;
    return unpacking->view_count < MAX_UNIT_VIEWS ? add_view(unpacking, offset) : NULL;
}

void unpacking_close(struct unpacking *unpacking)
{
    if (!unpacking)
        return;
    __atomic_store_n(&unpacking->next_section, SECTION_COUNT, __ATOMIC_RELAXED);
    await_worker(unpacking);
    for (size_t i = 0; i < unpacking->view_count; i++) {
        dwarf_end(unpacking->views[i].dwarf);
        elf_end(unpacking->views[i].elf);
    }
    elf_end(unpacking->elf);
    local_file_close(&unpacking->file);
}
