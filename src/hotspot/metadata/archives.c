/*
 * Two dumps of the same classes agree in most words, so comparing pages cannot tell them apart. The
 * VM keeps a copy of each archive's header, whose checksum can. The tables lead to that copy only
 * in some releases, and never for a dynamic archive, so it is looked for from libjvm's variables.
 */
#include "hotspot/metadata/archives.h"

#include "target/files/data_files.h"

enum {
    RECORD_WORDS = 12,   /* of a FileMapInfo, as far as its header */
    HEADER_WORDS = 128,  /* as far as its last region */
    IDENTITY_SIZE = 12,  /* the magic number, the checksum and the version */
    MAX_ARCHIVES = 64,   /* a static and a dynamic one, each found many times */
    NEARBY_MAPPINGS = 2, /* JDK 8 leaves reserved space between its regions */
    MAX_VARIABLES_SIZE = 16 << 20,
};

struct archive {
    addr_t header_field; /* where its record points to the header */
    uint64_t header[HEADER_WORDS];
};

static bool is_left_out(const struct target *target, const struct mapping *mapping)
{
    uint8_t byte;
    return mapping->readable && !target_copy(target, mapping->range.start, &byte, sizeof byte);
}

/* Most cores have all of an archive, and are spared the search. */
static bool may_lack_a_region(struct hotspot *hs)
{
    const struct target *target = hs->vm.target;
    const mapping_list *mappings = &target_facts(target)->mappings;
    for (size_t i = 0; i < mappings->count; i++) {
        const struct mapping *written = &mappings->items[i];
        if (!written->path || !written->writable || is_left_out(target, written) ||
            native_module_at(hs->vm.native, written->range.start))
            continue;
        size_t end = min_u64(i + NEARBY_MAPPINGS + 1, mappings->count);
        for (size_t j = i - min_u64(i, NEARBY_MAPPINGS); j < end; j++)
            if (mappings_share_file(written, &mappings->items[j]) &&
                is_left_out(target, &mappings->items[j]))
                return true;
    }
    return target_lacks_file_list(target);
}

static bool read_allocated(const struct target *target, addr_t address, void *buffer, size_t size)
{
    const struct mapping *mapping = address % WORD_SIZE ? NULL : target_mapping_at(target, address);
    return mapping && mapping->writable && !mapping->path &&
           target_copy(target, address, buffer, size) == size;
}

static bool read_archive(const struct target *target, addr_t record, struct archive *archive)
{
    static const uint32_t static_magic = 0xf00baba2, dynamic_magic = 0xf00baba8;
    addr_t fields[RECORD_WORDS];
    if (!read_allocated(target, record, fields, sizeof fields))
        return false;
    for (size_t i = 0; i < RECORD_WORDS; i++) {
        uint64_t first[2]; /* in JDK 8, a pointer to its virtual functions comes first */
        if (!read_allocated(target, fields[i], first, sizeof first))
            continue;
        archive->header_field = record + i * WORD_SIZE;
        for (size_t j = 0; j < COUNT_OF(first); j++)
            if ((uint32_t)first[j] == static_magic || (uint32_t)first[j] == dynamic_magic)
                return read_allocated(target, fields[i] + j * WORD_SIZE, archive->header,
                                      sizeof archive->header);
    }
    return false;
}

/* A region's offset in the file is two words before its size. Once, its address was between. */
static size_t words_from_offset_to_address(const struct vm_structs *structs)
{
    struct vm_item address = structs_find(structs, "CDSFileMapRegion::_mapped_base");
    struct vm_item size = structs_find(structs, "CDSFileMapRegion::_used");
    return address.present && size.present ? (address.value - size.value) / WORD_SIZE + 2 : 1;
}

/* The path is two fields before the header. In JDK 8 and 11 it follows it. */
static addr_t path_of(const struct target *target, const struct archive *archive)
{
    addr_t before = 0, after = 0;
    char first;
    target_copy(target, word_at(archive->header_field, -2), &before, sizeof before);
    target_copy(target, word_at(archive->header_field, 1), &after, sizeof after);
    return read_allocated(target, before, &first, sizeof first) ? before : after;
}

static void identify(struct hotspot *hs, const struct archive *archive)
{
    struct target *target = hs->vm.target;
    size_t distance = words_from_offset_to_address(&hs->structs);
    const struct mapping *found = NULL;
    for (size_t i = distance; i < HEADER_WORDS; i++) {
        const struct mapping *region = target_mapping_at(target, archive->header[i]);
        uint64_t offset = archive->header[i - distance];
        if (!region || region->range.start != archive->header[i] || !offset ||
            offset % TARGET_PAGE_SIZE)
            continue;
        if (region->path ? region->file_offset == offset
                         : target_lacks_file_list(target) && is_left_out(target, region) &&
                               core_name_mapping(target, region, path_of(target, archive), offset))
            found = region;
    }
    if (found)
        core_identify_file(target, found, archive->header, IDENTITY_SIZE);
}

void archives_identify(struct hotspot *hs)
{
    const struct target *target = hs->vm.target;
    const struct target_facts *facts = target_facts(target);
    if (facts->live || facts->capture || !may_lack_a_region(hs))
        return;
    struct range variables = hs->libjvm->range;
    variables.start = variables.end - min_u64(variables.end - variables.start, MAX_VARIABLES_SIZE);
    size_t count = 0;
    for (addr_t at = align_up(variables.start, WORD_SIZE); at < variables.end;) {
        const struct mapping *mapping = target_mapping_at(target, at);
        addr_t word;
        struct archive archive;
        if (!mapping || !mapping->writable || !target_copy(target, at, &word, sizeof word)) {
            at = mapping ? mapping->range.end : target_next_mapping(target, at);
            continue;
        }
        if (read_archive(target, word, &archive) && count++ < MAX_ARCHIVES)
            identify(hs, &archive);
        at += WORD_SIZE;
    }
}
