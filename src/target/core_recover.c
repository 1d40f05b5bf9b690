/* Finds the libraries in a core that has lost its notes, which gcore writes last. */
#include "target/core.h"
#include "target/loaded_elf.h"

enum { MAX_LIBRARIES = 4096, MAX_DYNAMIC_ENTRIES = 1024, MAX_NAME_SIZE = 256 };

static addr_t dynamic_value(const struct target *target, const struct loaded_elf *elf, int tag)
{
    const Elf64_Phdr *segment = loaded_elf_segment_of_type(elf, PT_DYNAMIC);
    Elf64_Dyn entry;
    for (size_t i = 0; segment && i < MAX_DYNAMIC_ENTRIES; i++) {
        addr_t at = elf->bias + segment->p_vaddr + i * sizeof entry;
        if (target_copy(target, at, &entry, sizeof entry) != sizeof entry || entry.d_tag == DT_NULL)
            break;
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    }
    return 0;
}

/* A library knows its own name, but not its directory. */
static const char *recover_path(struct target *target, const struct loaded_elf *elf)
{
    addr_t strings = dynamic_value(target, elf, DT_STRTAB);
    addr_t offset = dynamic_value(target, elf, DT_SONAME);
    char name[MAX_NAME_SIZE] = "";
    /* glibc's loader adds the bias in place, and musl's does not. */
    if (offset)
        target_copy(target, strings + (strings < elf->bias ? elf->bias : 0) + offset, name,
                    sizeof name - 1);
    return *name ? arena_format(&target->arena, UNKNOWN_DIRECTORY "%s", name)
                 : arena_format(&target->arena, UNKNOWN_DIRECTORY "loaded-at-" ADDR_FORMAT,
                                elf->bias);
}

/* The core has a segment in one piece, in two, or not at all. */
static void add_segment(struct core *core, const struct loaded_elf *elf, const Elf64_Phdr *segment,
                        const char *path)
{
    addr_t start = elf->bias + segment->p_vaddr;
    addr_t end = align_up(start + segment->p_filesz, TARGET_PAGE_SIZE);
    addr_t at = start - start % TARGET_PAGE_SIZE;
    for (int piece = 0; piece < 2 && at < end; piece++) {
        const struct mapping *held = target_mapping_at(&core->target, at);
        struct mapping mapping = {.range = {at, held ? held->range.end : end},
                                  .file_offset = segment->p_offset + at - start,
                                  .path = path};
        LIST_ADD(&core->target.arena, &core->file_mappings, mapping);
        at = mapping.range.end;
    }
}

void core_recover_files(struct core *core)
{
    addr_t covered = 0;
    size_t found = 0;
    LIST_EACH (mapping, &core->target.facts.mappings) {
        struct loaded_elf elf;
        if (mapping->range.start < covered || mapping->writable ||
            !loaded_elf_read(&core->target, mapping->range.start, &elf))
            continue;
        if (found++ == MAX_LIBRARIES)
            return;
        const char *path = recover_path(&core->target, &elf);
        for (size_t i = 0; i < elf.segment_count; i++)
            if (elf.segments[i].p_type == PT_LOAD)
                add_segment(core, &elf, &elf.segments[i], path);
        covered = elf.end;
    }
}
