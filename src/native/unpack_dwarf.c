#include "native/unpack_dwarf.h"

#include "base/worker.h"
#include "native/image.h"
#include "native/unit_ranges.h"

#include <libdeflate.h>
#include <sys/mman.h>

enum {
    MAX_DEFLATE_RATIO = 1032, /* no deflate stream does better */
    NAME_SIZE = 24,
    HUGE_PAGE_SIZE = 2 << 20,
    MAX_UNIT_VIEWS = 64,
};

static const char names[][NAME_SIZE] = {
    "",
    ".shstrtab",
    ".debug_info",
    ".debug_aranges",
    ".gnu_debugaltlink",
    ".debug_abbrev",
    ".debug_addr",
    ".debug_line",
    ".debug_line_str",
    ".debug_ranges",
    ".debug_rnglists",
    ".debug_str",
    ".debug_str_offsets",
};

enum {
    NAMES_SECTION = 1,
    INFO_SECTION,
    RANGES_SECTION,
    SHARED_LINK_SECTION,
    SECTION_COUNT = COUNT_OF(names)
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

static bool unpack_section(struct unpacking *unpacking, const struct source *source, uint8_t *bytes)
{
    if (!source->deflated)
        return source->size && memcpy(bytes, source->bytes, source->size);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        __atomic_store_n(&unpacking->out_of_memory, true, __ATOMIC_RELAXED);
    bool whole =
        inflater && libdeflate_zlib_decompress(inflater, source->bytes, source->size, bytes,
                                               source->unpacked_size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return whole;
}

/* A section that cannot be unpacked keeps an empty header, which libdw passes over. */
static void add_section(struct unpacking *unpacking, size_t index)
{
    size_t offset = PREAMBLES_SIZE;
    for (size_t i = 0; i < index; i++)
        offset += unpacking->sources[i].unpacked_size;
    struct preamble *preamble = (struct preamble *)unpacking->file.bytes;
    if (unpack_section(unpacking, &unpacking->sources[index], unpacking->file.bytes + offset))
        preamble->sections[index] = (Elf64_Shdr){
            .sh_name = index * NAME_SIZE,
            .sh_type = index == NAMES_SECTION ? SHT_STRTAB : SHT_PROGBITS,
            .sh_offset = offset,
            .sh_size = unpacking->sources[index].unpacked_size,
        };
}

static void add_smaller_sections(struct unpacking *unpacking)
{
    for (size_t i;
         (i = __atomic_add_fetch(&unpacking->next_section, 1, __ATOMIC_RELAXED)) < SECTION_COUNT;)
        if (i != INFO_SECTION)
            add_section(unpacking, i);
}

static void *add_sections(void *unpacking)
{
    add_section(unpacking, INFO_SECTION);
    add_smaller_sections(unpacking);
    return NULL;
}

struct unpacking *unpack_dwarf(struct arena *arena, Elf *elf)
{
    if (!source_of(elf, names[INFO_SECTION]).deflated)
        return NULL;
    struct unpacking *unpacking = ARENA_NEW(arena, struct unpacking);
    struct source *sources = unpacking->sources;
    sources[NAMES_SECTION] =
        (struct source){(const uint8_t *)names, sizeof names, sizeof names, false};
    size_t size = PREAMBLES_SIZE + sizeof names;
    for (size_t i = INFO_SECTION; i < SECTION_COUNT; i++) {
        sources[i] = source_of(elf, names[i]);
        size += sources[i].unpacked_size;
    }
    /* Faulting in small pages would cost a third as much as the inflating. */
    size = align_up(size, HUGE_PAGE_SIZE);
    uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    madvise(bytes, size, MADV_HUGEPAGE);
    unpacking->file = (struct local_file){.bytes = bytes, .size = size};
    gelf_getehdr(elf, &unpacking->header);
    unpacking->working = start_worker(&unpacking->worker, add_sections, unpacking) == 0;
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

Elf *unpacked_elf(struct unpacking *unpacking)
{
    if (unpacking->elf)
        return unpacking->elf;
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
    unpacking->elf = local_file_elf(&unpacking->file);
    return unpacking->elf;
}

static Dwarf *add_view(struct unpacking *unpacking, uint64_t unit_offset)
{
    struct unit_view *view = &unpacking->views[unpacking->view_count++];
    struct preamble *whole = (struct preamble *)unpacking->file.bytes;
    struct preamble *preamble = whole + unpacking->view_count;
    size_t skipped = unpacking->view_count * sizeof *preamble;
    *preamble = *whole;
    for (size_t i = NAMES_SECTION; i < SECTION_COUNT; i++)
        if (preamble->sections[i].sh_size)
            preamble->sections[i].sh_offset -= skipped;
    preamble->sections[INFO_SECTION].sh_offset += unit_offset;
    preamble->sections[INFO_SECTION].sh_size -= unit_offset;
    struct local_file file = {.bytes = (uint8_t *)preamble, .size = unpacking->file.size - skipped};
    view->unit_offset = unit_offset;
    view->elf = local_file_elf(&file);
    view->dwarf = view->elf ? dwarf_begin_elf(view->elf, DWARF_C_READ, NULL) : NULL;
    return view->dwarf;
}

Dwarf *unpacked_from_unit(struct unpacking *unpacking, addr_t address)
{
    /* Only the whole file's DWARF is given the file that dwz has moved a part of it to. */
    if (!unpacked_elf(unpacking) || unpacking->sources[SHARED_LINK_SECTION].size)
        return NULL;
    const Elf64_Shdr *sections = ((const struct preamble *)unpacking->file.bytes)->sections;
    struct cursor ranges = cursor_over(unpacking->file.bytes + sections[RANGES_SECTION].sh_offset,
                                       sections[RANGES_SECTION].sh_size);
    uint64_t offset;
    if (!unit_at_address(ranges, address, &offset) || offset >= sections[INFO_SECTION].sh_size)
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
