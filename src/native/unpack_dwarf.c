#include "native/unpack_dwarf.h"

#include "native/image.h"

#include <libdeflate.h>
#include <sys/mman.h>

enum {
    MAX_DEFLATE_RATIO = 1032, /* no deflate stream does better */
    NAME_SIZE = 24,
    HUGE_PAGE_SIZE = 2 << 20,
};

static const char names[][NAME_SIZE] = {
    "",
    ".shstrtab",
    ".debug_info",
    ".debug_abbrev",
    ".debug_addr",
    ".debug_aranges",
    ".debug_line",
    ".debug_line_str",
    ".debug_ranges",
    ".debug_rnglists",
    ".debug_str",
    ".debug_str_offsets",
    ".gnu_debugaltlink",
};

enum { NAMES_SECTION = 1, INFO_SECTION, SECTION_COUNT = COUNT_OF(names) };

struct preamble {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTION_COUNT];
};

struct source {
    const uint8_t *bytes;
    size_t size, unpacked_size;
    bool deflated;
};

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

static bool unpack_section(const struct source *source, uint8_t *bytes)
{
    if (!source->deflated)
        return source->size && memcpy(bytes, source->bytes, source->size);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool whole =
        inflater && libdeflate_zlib_decompress(inflater, source->bytes, source->size, bytes,
                                               source->unpacked_size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return whole;
}

static void write_file(uint8_t *bytes, const GElf_Ehdr *original, const struct source *sources)
{
    struct preamble *preamble = (struct preamble *)bytes;
    preamble->header = *original;
    preamble->header.e_phoff = preamble->header.e_phnum = 0;
    preamble->header.e_shoff = offsetof(struct preamble, sections);
    preamble->header.e_shnum = SECTION_COUNT;
    preamble->header.e_shstrndx = NAMES_SECTION;
    size_t offset = sizeof *preamble;
    for (size_t i = NAMES_SECTION; i < SECTION_COUNT; i++) {
        if (unpack_section(&sources[i], bytes + offset))
            preamble->sections[i] = (Elf64_Shdr){
                .sh_name = i * NAME_SIZE,
                .sh_type = i == NAMES_SECTION ? SHT_STRTAB : SHT_PROGBITS,
                .sh_offset = offset,
                .sh_size = sources[i].unpacked_size,
            };
        offset += sources[i].unpacked_size;
    }
}

bool unpack_dwarf(Elf *elf, struct local_file *unpacked)
{
    struct source sources[SECTION_COUNT] = {
        [NAMES_SECTION] = {(const uint8_t *)names, sizeof names, sizeof names, false}};
    size_t size = sizeof(struct preamble) + sizeof names;
    for (size_t i = INFO_SECTION; i < SECTION_COUNT; i++) {
        sources[i] = source_of(elf, names[i]);
        size += sources[i].unpacked_size;
    }
    GElf_Ehdr header;
    if (!sources[INFO_SECTION].deflated || !gelf_getehdr(elf, &header))
        return false;
    /* Faulting in small pages would cost a third as much as the inflating. */
    size = align_up(size, HUGE_PAGE_SIZE);
    uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return false;
    madvise(bytes, size, MADV_HUGEPAGE);
    write_file(bytes, &header, sources);
    *unpacked = (struct local_file){.bytes = bytes, .size = size};
    return true;
}
