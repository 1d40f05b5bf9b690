#include "target/files/file_match.h"

#include "target/files/loaded_elf.h"
#include "target/files/local_file.h"

enum {
    WHOLE_COMPARISON_PAGES = 128, /* a longer run is sampled */
    SAMPLED_PAGES = 16,
};

struct comparison {
    const struct target *target;
    const struct local_file *file;
    size_t same, different; /* words, leaving out those that are zero in both */
};

static void compare_page(struct comparison *comparison, addr_t address, uint64_t offset,
                         size_t size)
{
    uint64_t theirs[TARGET_PAGE_SIZE / WORD_SIZE] = {0}, ours[COUNT_OF(theirs)] = {0};
    size = target_copy(comparison->target, address, theirs, size);
    if (offset < comparison->file->size)
        memcpy(ours, comparison->file->bytes + offset,
               min_u64(size, comparison->file->size - offset));
    for (size_t i = 0; i < align_up(size, WORD_SIZE) / WORD_SIZE; i++) {
        comparison->same += ours[i] == theirs[i] && ours[i];
        comparison->different += ours[i] != theirs[i];
    }
}

static void compare_run(struct comparison *comparison, addr_t address, uint64_t offset,
                        uint64_t size)
{
    uint64_t pages = size / TARGET_PAGE_SIZE + (size % TARGET_PAGE_SIZE != 0);
    uint64_t samples = pages <= WHOLE_COMPARISON_PAGES ? pages : SAMPLED_PAGES;
    for (uint64_t i = 0; i < samples; i++) {
        uint64_t at = (i ? i * (pages - 1) / (samples - 1) : 0) * TARGET_PAGE_SIZE;
        compare_page(comparison, address + at, offset + at, min_u64(size - at, TARGET_PAGE_SIZE));
    }
}

static enum file_match match_build_id(const struct comparison *comparison,
                                      const struct loaded_elf *elf)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        if (segment->p_type != PT_NOTE || segment->p_filesz > MAX_NOTES_SIZE)
            continue;
        uint8_t theirs[MAX_NOTES_SIZE];
        size_t size = segment->p_filesz;
        if (target_copy(comparison->target, elf->bias + segment->p_vaddr, theirs, size) != size ||
            !build_id_in_notes(theirs, size).size)
            continue;
        const uint8_t *ours = local_file_bytes(comparison->file, segment->p_offset, size);
        return ours && memcmp(ours, theirs, size) == 0 ? FILE_MATCHES : FILE_DIFFERS;
    }
    return FILE_UNPROVEN;
}

static enum file_match match_elf(struct comparison *comparison, const struct loaded_elf *elf)
{
    /* A separate debug file has the same build id, but other segments. */
    size_t size = elf->segment_count * sizeof(Elf64_Phdr);
    const uint8_t *segments = local_file_bytes(comparison->file, elf->header.e_phoff, size);
    if (!segments || memcmp(segments, elf->segments, size) != 0)
        return FILE_DIFFERS;
    enum file_match by_id = match_build_id(comparison, elf);
    for (size_t i = 0; i < elf->segment_count; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (!local_file_bytes(comparison->file, segment->p_offset, segment->p_filesz))
            return FILE_DIFFERS;
        if (by_id != FILE_UNPROVEN || segment->p_flags & PF_W)
            continue;
        /* Stripping a file changes its ELF header and nothing else that is loaded. */
        uint64_t skipped = segment->p_offset ? 0 : min_u64(sizeof(Elf64_Ehdr), segment->p_filesz);
        compare_run(comparison, elf->bias + segment->p_vaddr + skipped, segment->p_offset + skipped,
                    segment->p_filesz - skipped);
    }
    if (by_id != FILE_UNPROVEN)
        return by_id;
    return comparison->different ? FILE_DIFFERS : FILE_MATCHES;
}

/*
 * What a core holds of a data file is what the program has written to, so the right file agrees
 * with most of that, and an unrelated one with little.
 */
static enum file_match match_data(struct comparison *comparison, const struct mapping *mapping)
{
    LIST_EACH (other, &target_facts(comparison->target)->mappings)
        if (mappings_share_file(other, mapping))
            compare_run(comparison, other->range.start, other->file_offset,
                        other->range.end - other->range.start);
    if (!comparison->same && !comparison->different)
        return FILE_UNPROVEN;
    return comparison->same / 3 > comparison->different ? FILE_MATCHES : FILE_DIFFERS;
}

enum file_match match_file(const struct target *target, const struct mapping *mapping,
                           const struct local_file *file)
{
    struct comparison comparison = {.target = target, .file = file};
    const struct mapping *first = first_mapping_of_file(target, mapping);
    struct loaded_elf elf;
    if (first && (loaded_elf_read(target, first->range.start, &elf) ||
                  loaded_elf_complete(target, file, first->range.start, &elf)))
        return match_elf(&comparison, &elf);
    /* Two builds of a library can agree in most of their data, so that is no evidence. */
    const uint8_t *magic = local_file_bytes(file, 0, SELFMAG);
    if (magic && memcmp(magic, ELFMAG, SELFMAG) == 0)
        return FILE_UNPROVEN;
    return match_data(&comparison, mapping);
}
