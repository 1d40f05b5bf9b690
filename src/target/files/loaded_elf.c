#include "target/files/loaded_elf.h"

#include "base/text.h"
#include "target/files/local_file.h"

/* Bounds the search for the other parts of a file, which a loader puts side by side. */
enum { MAX_FILE_MAPPINGS = 2 * MAX_ELF_SEGMENTS };
enum { MAX_DYNAMIC_ENTRIES = 256 };

static bool take_header(struct loaded_elf *elf)
{
    const Elf64_Ehdr *header = &elf->header;
    elf->segment_count = min_u64(header->e_phnum, MAX_ELF_SEGMENTS);
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_phnum <= MAX_ELF_SEGMENTS;
}

static bool place_segments(struct loaded_elf *elf, addr_t start)
{
    bool any = false;
    for (size_t i = 0; i < elf->segment_count; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (!any)
            elf->bias = start - (segment->p_vaddr - segment->p_offset);
        any = true;
        elf->end = elf->bias + segment->p_vaddr + segment->p_memsz;
    }
    return any;
}

addr_t loaded_file_address(const struct target *target, addr_t start, uint64_t offset)
{
    const mapping_list *mappings = &target_facts(target)->mappings;
    const struct mapping *first =
        offset < TARGET_PAGE_SIZE ? NULL : target_mapping_at(target, start);
    size_t left = first ? (size_t)(mappings->items + mappings->count - first) : 0;
    for (size_t i = 0; i < min_u64(left, MAX_FILE_MAPPINGS); i++) {
        const struct mapping *part = first + i;
        if (part->readable && mappings_share_file(part, first) &&
            offset - part->file_offset < part->range.end - part->range.start)
            return part->range.start + (offset - part->file_offset);
    }
    return start + offset;
}

bool loaded_elf_read(const struct target *target, addr_t start, struct loaded_elf *elf)
{
    if (target_copy(target, start, &elf->header, sizeof elf->header) != sizeof elf->header ||
        !take_header(elf))
        return false;
    size_t size = elf->segment_count * sizeof(Elf64_Phdr);
    return target_copy(target, loaded_file_address(target, start, elf->header.e_phoff),
                       elf->segments, size) == size &&
           place_segments(elf, start);
}

bool loaded_elf_of_file(const struct local_file *file, addr_t start, struct loaded_elf *elf)
{
    const uint8_t *bytes = local_file_bytes(file, 0, sizeof elf->header);
    if (!bytes || !memcpy(&elf->header, bytes, sizeof elf->header) || !take_header(elf))
        return false;
    size_t size = elf->segment_count * sizeof(Elf64_Phdr);
    bytes = local_file_bytes(file, elf->header.e_phoff, size);
    return bytes && memcpy(elf->segments, bytes, size) && place_segments(elf, start);
}

bool loaded_elf_complete(const struct target *target, const struct local_file *file, addr_t start,
                         struct loaded_elf *elf)
{
    Elf64_Ehdr header;
    return target_copy(target, start, &header, sizeof header) == sizeof header &&
           loaded_elf_of_file(file, start, elf) &&
           memcmp(&header, &elf->header, sizeof header) == 0;
}

const Elf64_Phdr *loaded_elf_segment_at(const struct loaded_elf *elf, addr_t address,
                                        uint64_t page_size)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        addr_t start = elf->bias + segment->p_vaddr;
        struct range pages = {start - start % page_size,
                              align_up(start + segment->p_memsz, page_size)};
        if (segment->p_type == PT_LOAD && range_holds(pages, address))
            return segment;
    }
    return NULL;
}

const Elf64_Phdr *loaded_elf_segment_of_type(const struct loaded_elf *elf, unsigned type)
{
    for (size_t i = 0; i < elf->segment_count; i++)
        if (elf->segments[i].p_type == type)
            return &elf->segments[i];
    return NULL;
}

static addr_t string_table_entry(const struct target *target, addr_t dynamic, uint64_t size)
{
    Elf64_Dyn entries[MAX_DYNAMIC_ENTRIES];
    size = target_copy(target, dynamic, entries, min_u64(size, sizeof entries));
    for (size_t i = 0; i < size / sizeof *entries && entries[i].d_tag != DT_NULL; i++)
        if (entries[i].d_tag == DT_STRTAB)
            return entries[i].d_un.d_ptr;
    return 0;
}

enum linkage loaded_elf_linkage(const struct target *target, const struct mapping *first)
{
    struct loaded_elf elf;
    if (!loaded_elf_read(target, first->range.start, &elf) || !elf.bias)
        return LINKAGE_UNKNOWN;
    const Elf64_Phdr *dynamic = loaded_elf_segment_of_type(&elf, PT_DYNAMIC);
    if (!dynamic || !(dynamic->p_flags & PF_W))
        return LINKAGE_UNKNOWN;
    addr_t address = elf.bias + dynamic->p_vaddr;
    addr_t strings = string_table_entry(target, address, dynamic->p_filesz);
    const struct mapping *there = target_mapping_at(target, address);
    bool is_file = there && mappings_share_file(there, first);
    if (range_holds((struct range){first->range.start, elf.end}, strings))
        return LINKAGE_DONE;
    if (is_file && there->file_offset + (address - there->range.start) == dynamic->p_offset)
        return strings ? LINKAGE_ABSENT : LINKAGE_UNKNOWN;
    /* A truncated core may have lost the list of files. */
    return target_facts(target)->missing_bytes ? LINKAGE_UNKNOWN : LINKAGE_ABSENT;
}

struct build_id build_id_in_notes(const uint8_t *notes, size_t size)
{
    struct {
        Elf64_Word type;
        char owner[sizeof ELF_NOTE_GNU];
    } mark = {NT_GNU_BUILD_ID, ELF_NOTE_GNU};
    const uint8_t *found = memmem(notes, size, &mark, sizeof mark);
    Elf64_Word id_size;
    if (!found || found < notes + sizeof id_size)
        return (struct build_id){0};
    memcpy(&id_size, found - sizeof id_size, sizeof id_size);
    found += sizeof mark;
    return (struct build_id){found, min_u64(id_size, notes + size - found)};
}

struct build_id loaded_elf_build_id(const struct target *target, struct arena *arena,
                                    const struct loaded_elf *elf)
{
    struct build_id id = {0};
    for (size_t i = 0; i < elf->segment_count && !id.size; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        if (segment->p_type != PT_NOTE || segment->p_filesz > MAX_NOTES_SIZE)
            continue;
        uint8_t *notes = arena_alloc(arena, MAX_NOTES_SIZE);
        id = build_id_in_notes(
            notes, target_copy(target, elf->bias + segment->p_vaddr, notes, segment->p_filesz));
    }
    return id;
}

bool mappings_share_file(const struct mapping *a, const struct mapping *b)
{
    return a->path && b->path && a->deleted == b->deleted &&
           (a->path == b->path || equals(a->path, b->path));
}

/* Libraries that were deleted, or were never more than memory, can have one name and adjoin. */
static const struct mapping *last_start_up_to(const struct target *target,
                                              const struct mapping *first,
                                              const struct mapping *mapping)
{
    struct loaded_elf elf;
    const struct mapping *read = NULL;
    for (const struct mapping *next = first + 1; next <= mapping; next++) {
        if (!next->path || next->file_offset)
            continue;
        /* One that still has its name is one file, whose size need not be read again. */
        if (read != first && (!read || first->deleted)) {
            if (!loaded_elf_read(target, first->range.start, &elf))
                break;
            read = first;
        }
        if (next->range.start - first->range.start >= elf.end - read->range.start)
            first = next;
    }
    return first;
}

const struct mapping *first_mapping_of_file(const struct target *target,
                                            const struct mapping *mapping)
{
    const struct mapping *first = NULL;
    size_t before = mapping - target_facts(target)->mappings.items;
    for (size_t back = 0; back <= min_u64(before, MAX_FILE_MAPPINGS); back++) {
        const struct mapping *other = mapping - back;
        if (!other->path)
            continue;
        if (!mappings_share_file(other, mapping))
            break;
        /* In a small library, several segments begin in the file's first page. */
        bool adjoins_first = !first || other->range.end == other[1].range.start;
        if (!adjoins_first)
            break;
        if (other->file_offset == 0)
            first = other;
    }
    return first ? last_start_up_to(target, first, mapping) : NULL;
}
