#include "native/elf/image.h"

#include "base/text.h"

#include <sys/mman.h>

static const uint64_t max_image_size = UINT64_C(4) << 30;

/* What the target lacks stays zero, which no table takes for an entry. */
static void rebuild_image(const struct target *target, const struct loaded_elf *elf,
                          struct local_file *image)
{
    uint64_t size = sizeof elf->header;
    for (size_t i = 0; i < elf->segment_count; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_offset > max_image_size || segment->p_filesz > max_image_size)
            return;
        size = max_u64(size, segment->p_offset + segment->p_filesz);
    }
    uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return;
    for (size_t i = 0; i < elf->segment_count; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        if (segment->p_type == PT_LOAD)
            target_copy_scattered(target, elf->bias + segment->p_vaddr, bytes + segment->p_offset,
                                  segment->p_filesz);
    }
    /* Section headers are never loaded. */
    Elf64_Ehdr header = elf->header;
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    memcpy(bytes, &header, sizeof header);
    *image = (struct local_file){.bytes = bytes, .size = size};
}

void image_open(struct image *image, struct target *target, addr_t start)
{
    const struct mapping *mapping = target_mapping_at(target, start);
    bool has_headers = mapping && loaded_elf_read(target, start, &image->headers);
    const struct local_file *file = mapping ? target_mapped_file(target, mapping) : NULL;
    if (!has_headers && !(file && loaded_elf_complete(target, file, start, &image->headers))) {
        image->headers.segment_count = 0;
        return;
    }
    if (file)
        image->file = *file;
    else
        rebuild_image(target, &image->headers, &image->file);
    image->elf = local_file_elf(&image->file);
}

void image_close(struct image *image)
{
    elf_end(image->elf);
    /* A file that was found belongs to the target. */
    if (!image->file.path)
        local_file_close(&image->file);
}

struct cursor image_bytes(const struct image *image, addr_t address)
{
    for (size_t i = 0; address && i < image->headers.segment_count; i++) {
        const Elf64_Phdr *segment = &image->headers.segments[i];
        uint64_t offset = address - segment->p_vaddr, size = segment->p_filesz - offset;
        if (segment->p_type == PT_LOAD && offset < segment->p_filesz)
            return cursor_over(local_file_bytes(&image->file, segment->p_offset + offset, size),
                               size);
    }
    return cursor_over(NULL, 0);
}

addr_t image_segment_address(const struct image *image, unsigned type)
{
    const Elf64_Phdr *segment = loaded_elf_segment_of_type(&image->headers, type);
    return segment ? segment->p_vaddr : 0;
}

Elf_Scn *section_named(Elf *elf, const char *name)
{
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            equals(elf_strptr(elf, names, header.sh_name) ?: "", name))
            return section;
    }
    return NULL;
}
