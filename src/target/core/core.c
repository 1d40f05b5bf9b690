/* A core's memory: its own bytes first, and then those of the files that it left out. */
#include "target/core/core.h"

#include "base/limits.h"
#include "base/text.h"
#include "target/capture/notes.h"
#include "target/files/file_watch.h"
#include "target/files/loaded_elf.h"

#include <stdlib.h>
#include <unistd.h>

struct segment {
    struct mapping mapping;
    struct stored_bytes stored;
    bool permissions_known;
};

typedef LIST(struct segment) segment_list;

static bool held_window(const struct target *target, addr_t address, struct window *window)
{
    const struct core *core = (const struct core *)target;
    const struct mapping *mapping = target_mapping_at(&core->target, address);
    if (!mapping)
        return false;
    const struct stored_bytes *stored = stored_for(core, mapping);
    if (address - mapping->range.start < stored->stand_in_size) {
        *window = (struct window){mapping->range.start, stored->stand_in_size, stored->stand_in};
        return true;
    }
    if (address - mapping->range.start >= stored->held)
        return false;
    *window =
        (struct window){mapping->range.start, stored->held, core->file.bytes + stored->offset};
    return true;
}

/* Code and constants. Anything else may have been written to, even if it is read-only now. */
static bool is_never_written(const struct target *target, const struct mapping *mapping)
{
    const struct mapping *first = first_mapping_of_file(target, mapping);
    struct loaded_elf elf;
    if (!first || !loaded_elf_read(target, first->range.start, &elf))
        return false;
    const Elf64_Phdr *segment =
        loaded_elf_segment_at(&elf, mapping->range.start, target_facts(target)->page_size);
    return segment && !(segment->p_flags & PF_W);
}

static bool file_window(struct core *core, addr_t address, struct window *window)
{
    const struct mapping *mapping = target_mapping_at(&core->target, address);
    if (!mapping || !mapping->path || !mapping->readable)
        return false;
    /*
     * A core has every private page that was written to, unless it was cut off. A writable
     * mapping that it leaves out may be a shared one, whose file has changed since.
     */
    const struct stored_bytes *stored = stored_for(core, mapping);
    bool cut_off = stored->held < stored->written;
    if (mapping->writable || (cut_off && !is_never_written(&core->target, mapping)))
        return false;
    const struct local_file *file = target_mapped_file(&core->target, mapping);
    /* No answer comes from the jars that JDK 8 maps, and no later file has the VM's counters. */
    if (!file && !ends_with(mapping->path, ".jar") && !strstr(mapping->path, "/hsperfdata_"))
        target_miss_file(&core->target, mapping);
    if (!file || mapping->file_offset >= file->size)
        return false;
    uint64_t size = min_u64(mapping->range.end - mapping->range.start,
                            align_up(file->size - mapping->file_offset, TARGET_PAGE_SIZE));
    if (address - mapping->range.start >= size || mapping->file_offset % TARGET_PAGE_SIZE)
        return false;
    *window = (struct window){mapping->range.start + stored->held, size - stored->held,
                              file->bytes + mapping->file_offset + stored->held};
    return true;
}

static bool core_window_at(struct target *target, addr_t address, struct window *window)
{
    struct core *core = (struct core *)target;
    return core_stack_window(core, address, window) || held_window(target, address, window) ||
           file_window(core, address, window);
}

static size_t core_copy(const struct target *target, addr_t address, void *buffer, size_t size)
{
    return copy_from_windows(target, held_window, address, buffer, size);
}

void core_close(struct target *target)
{
    struct core *core = (struct core *)target;
    local_file_close(&core->file);
    if (core->descriptor >= 0)
        close(core->descriptor);
}

static struct segment loaded_segment(const struct core *core, const GElf_Phdr *header)
{
    uint64_t written = min_u64(header->p_filesz, header->p_memsz);
    uint64_t left = core->file.size - min_u64(header->p_offset, core->file.size);
    return (struct segment){
        .mapping = {.range = {header->p_vaddr, header->p_vaddr + header->p_memsz},
                    .readable = header->p_flags & PF_R,
                    .writable = header->p_flags & PF_W,
                    .executable = header->p_flags & PF_X},
        .stored = {header->p_offset, written, min_u64(written, left)},
        .permissions_known = true,
    };
}

/* By address, and the core's own segment before the note on the same mapping. */
static int compare_segments(const void *left, const void *right)
{
    const struct segment *a = left, *b = right;
    if (a->mapping.range.start != b->mapping.range.start)
        return a->mapping.range.start < b->mapping.range.start ? -1 : 1;
    return b->permissions_known - a->permissions_known;
}

/* Joins each segment with its file. gcore writes no segment for a mapping that it leaves out. */
static void merge_segments(segment_list *segments)
{
    qsort(segments->items, segments->count, sizeof(struct segment), compare_segments);
    size_t kept = 0;
    LIST_EACH (segment, segments) {
        const struct mapping *mapping = &segment->mapping;
        struct mapping *last = kept ? &segments->items[kept - 1].mapping : NULL;
        if (last && mapping->path && mapping->range.start == last->range.start) {
            last->path = mapping->path;
            last->deleted = mapping->deleted;
            last->file_offset = mapping->file_offset;
            last->range.end = max_u64(last->range.end, mapping->range.end);
        } else if (mapping->range.start < mapping->range.end &&
                   (!last || mapping->range.start >= last->range.end)) {
            segments->items[kept++] = *segment;
        }
    }
    segments->count = kept;
}

static void infer_permissions(const struct target *target, struct mapping *mapping)
{
    const struct mapping *first = first_mapping_of_file(target, mapping);
    struct loaded_elf elf;
    mapping->readable = true;
    if (first && loaded_elf_read(target, first->range.start, &elf)) {
        const Elf64_Phdr *segment =
            loaded_elf_segment_at(&elf, mapping->range.start, target_facts(target)->page_size);
        mapping->readable = segment;
        mapping->executable = segment && segment->p_flags & PF_X;
    }
}

static void set_mappings(struct core *core, struct arena *scratch, segment_list *segments)
{
    struct target *target = &core->target;
    LIST_EACH (mapping, &core->file_mappings)
        LIST_ADD(scratch, segments, (struct segment){.mapping = *mapping});
    if (!segments->count)
        return;
    merge_segments(segments);
    size_t count = segments->count;
    struct mapping *mappings = ARENA_ARRAY(&target->arena, struct mapping, count);
    core->stored = ARENA_ARRAY(&target->arena, struct stored_bytes, count);
    target->facts.mappings = (mapping_list){mappings, count, count};
    for (size_t i = 0; i < count; i++) {
        mappings[i] = segments->items[i].mapping;
        core->stored[i] = segments->items[i].stored;
        mappings[i].untouched =
            !mappings[i].path && mappings[i].writable && !core->stored[i].written;
        if (core->vdso && mappings[i].range.start == core->vdso)
            mappings[i].path = VDSO_PATH;
    }
    for (size_t i = 0; i < count; i++)
        if (!segments->items[i].permissions_known)
            infer_permissions(target, &mappings[i]);
}

/* libelf gives no header at all from a table that is cut short. */
static bool read_segment_header(const struct core *core, const GElf_Ehdr *file_header, size_t index,
                                GElf_Phdr *header)
{
    uint64_t offset = file_header->e_phoff + index * sizeof *header;
    const uint8_t *bytes = local_file_bytes(&core->file, offset, sizeof *header);
    return bytes && memcpy(header, bytes, sizeof *header);
}

/*
 * A count past 65534 is kept in a section header at the very end, which a truncated core has
 * lost. The notes follow the segment headers directly, so the first header gives it too.
 */
static size_t count_segments(const struct core *core, Elf *elf, const GElf_Ehdr *file_header)
{
    size_t count = file_header->e_phnum;
    if (count != PN_XNUM || (elf_getphdrnum(elf, &count) == 0 && count > PN_XNUM))
        return count;
    GElf_Phdr first;
    if (!read_segment_header(core, file_header, 0, &first) || first.p_offset < file_header->e_phoff)
        return 0;
    return (first.p_offset - file_header->e_phoff) / sizeof first;
}

static void read_segments(struct core *core, Elf *elf)
{
    SCRATCH_ARENA(scratch);
    segment_list segments = {0};
    GElf_Ehdr file_header;
    gelf_getehdr(elf, &file_header);
    size_t count = count_segments(core, elf, &file_header);
    uint64_t whole_size = file_header.e_phoff + count * sizeof(GElf_Phdr);
    GElf_Phdr header;
    for (size_t i = 0; i < count && read_segment_header(core, &file_header, i, &header); i++) {
        if (header.p_filesz)
            whole_size = max_u64(whole_size, header.p_offset + header.p_filesz);
        if (header.p_type == PT_NOTE)
            core_read_notes(core, elf, &header);
        else if (header.p_type == PT_LOAD && core->capture)
            capture_add_segment(core, header.p_vaddr, loaded_segment(core, &header).stored);
        else if (header.p_type == PT_LOAD)
            LIST_ADD(&scratch, &segments, loaded_segment(core, &header));
    }
    core->target.facts.missing_bytes = whole_size - min_u64(whole_size, core->file.size);
    set_mappings(core, &scratch, &segments);
    if (!core->file_mappings.count && !core->capture) {
        core->files_unlisted = true;
        core_recover_files(core);
        set_mappings(core, &scratch, &segments);
    }
}

static bool check_whole(struct core *core, struct error *error)
{
    static const char remedy[] = "check `ulimit -c` and the free disk space, or copy it again";
    const struct target_facts *facts = &core->target.facts;
    uint64_t missing = facts->missing_bytes, whole = core->file.size + missing;
    if (core->listed_threads > MAX_THREADS)
        return fail(error, ERROR_UNSUPPORTED,
                    "%s lists %zu threads, over the limit of %d; it is probably damaged, so get "
                    "another copy",
                    facts->name, core->listed_threads, MAX_THREADS);
    if (!facts->threads.count && missing && !(facts->mappings.count && core->stored[0].held))
        return fail(error, ERROR_FORMAT,
                    "%s is truncated to %zu bytes, and has lost its list of threads; %s",
                    facts->name, core->file.size, remedy);
    if (!facts->threads.count && !missing)
        return fail(error, ERROR_FORMAT, "%s is damaged: it lists no threads; get another copy",
                    facts->name);
    if (missing)
        warn(facts->warnings,
             "%s is truncated: the last %" PRIu64 " of its %" PRIu64 " bytes are missing; %s",
             facts->name, missing, whole, remedy);
    else if (core->packing_cut_short)
        warn(facts->warnings,
             "%s is whole, but its %s file is truncated and has lost its checksum; copy it again "
             "to be sure of it",
             facts->name, facts->compression);
    if (!facts->threads.count)
        warn_partial(facts->warnings, "it has lost the kernel's list of threads, with their "
                                      "registers and signals, and the list of its mapped files");
    else if (core->files_unlisted && !missing)
        warn(facts->warnings,
             "%s does not list its mapped files, so only libraries and class data archives are "
             "known by name; the kernel leaves out a list that is larger than the sysctl "
             "kernel.core_file_note_size_limit",
             facts->name);
    return true;
}

static void read_and_end(struct core *core, Elf *elf)
{
    ON_OUT_OF_MEMORY(elf_end, elf);
    read_segments(core, elf);
    elf_end(elf);
}

struct target *target_open_core(const char *path, const struct search_paths *paths,
                                struct warnings *warnings, struct error *error)
{
    static const struct target_backend backend = {
        .copy = core_copy, .window_at = core_window_at, .close = core_close};
    struct core *core = target_new(sizeof *core, &backend, paths, warnings);
    core->descriptor = -1;
    ON_OUT_OF_MEMORY(target_close, &core->target);
    core->target.facts.name = arena_format(&core->target.arena, "core %s", path);
    Elf *elf = core_open_file(core, path, error);
    if (elf) {
        read_and_end(core, elf);
        if (core->capture ? capture_adopt(core, error) : check_whole(core, error)) {
            if (core->target.facts.missing_bytes && !core->capture)
                core_find_files_by_links(core);
            if (!core->target.facts.compression && !core->capture)
                core_find_stacks(core);
            return &core->target;
        }
    }
    target_check_files(&core->target, CHECK_FILE_SYSTEM, error); /* the likelier cause */
    target_close(&core->target);
    return NULL;
}
