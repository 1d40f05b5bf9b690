/*
 * Finds the libraries in a core that does not list its files. The kernel leaves out a list that is
 * too long, and gcore writes it last, where a truncated core loses it.
 */
#include "base/text.h"
#include "target/core/core.h"
#include "target/files/loaded_elf.h"

#include <limits.h>

enum { MAX_LIBRARIES = 4096, MAX_DYNAMIC_ENTRIES = 1024, FIRST_WITH_NAMESPACES = 2 };

/* What every dynamic loader keeps for debuggers, as in <link.h>. */
struct loader_state {
    int32_t version;
    addr_t first, breakpoint;
    int32_t state;
    addr_t base, next_namespace;
};

struct loader_entry {
    addr_t bias, path, dynamic, next;
};

struct recovery {
    struct core *core;
    struct arena *arena;
    address_list starts;
    struct map paths; /* the address of each library's path, by that of its dynamic section */
    addr_t program;   /* its dynamic section */
};

static addr_t dynamic_section(const struct loaded_elf *elf)
{
    const Elf64_Phdr *segment = loaded_elf_segment_of_type(elf, PT_DYNAMIC);
    return segment ? elf->bias + segment->p_vaddr : 0;
}

static addr_t dynamic_value(const struct target *target, const struct loaded_elf *elf, int tag)
{
    addr_t section = dynamic_section(elf);
    Elf64_Dyn entry;
    for (size_t i = 0; section && i < MAX_DYNAMIC_ENTRIES; i++) {
        addr_t at = section + i * sizeof entry;
        if (target_copy(target, at, &entry, sizeof entry) != sizeof entry || entry.d_tag == DT_NULL)
            break;
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    }
    return 0;
}

static void read_loaders_list(struct recovery *recovery, addr_t state_address)
{
    const struct target *target = &recovery->core->target;
    size_t steps = 0;
    while (state_address && steps++ < MAX_LIBRARIES) {
        struct loader_state state = {0};
        target_copy(target, state_address, &state, sizeof state);
        struct loader_entry entry = {.next = state.first};
        while (steps++ < MAX_LIBRARIES &&
               target_copy(target, entry.next, &entry, sizeof entry) == sizeof entry)
            map_put(recovery->arena, &recovery->paths, entry.dynamic,
                    arena_copy(recovery->arena, &entry.path, sizeof entry.path));
        state_address = state.version >= FIRST_WITH_NAMESPACES ? state.next_namespace : 0;
    }
}

static void find_libraries(struct recovery *recovery)
{
    const struct target *target = &recovery->core->target;
    addr_t covered = 0;
    LIST_EACH (mapping, &target->facts.mappings) {
        struct loaded_elf elf;
        if (mapping->range.start < covered || mapping->writable || mapping->path ||
            !loaded_elf_read(target, mapping->range.start, &elf))
            continue;
        /* A library that was mapped as data, in one piece, has no variables. */
        const struct mapping *variables = target_mapping_at(target, elf.end - 1);
        if (!target->facts.missing_bytes && (!variables || variables == mapping))
            continue;
        if (recovery->starts.count == MAX_LIBRARIES)
            return;
        LIST_ADD(recovery->arena, &recovery->starts, mapping->range.start);
        covered = elf.end;
        addr_t loader = recovery->program ? 0 : dynamic_value(target, &elf, DT_DEBUG);
        if (loader) {
            recovery->program = dynamic_section(&elf);
            read_loaders_list(recovery, loader);
        }
    }
}

const char *core_path_at(struct core *core, addr_t address)
{
    char text[PATH_MAX] = "";
    size_t size = address ? target_copy(&core->target, address, text, sizeof text) : 0;
    if (!memchr(text, '\0', size) || !*text)
        return NULL;
    if (*text == '/')
        return arena_string(&core->target.arena, text);
    /* No core records the working directory. */
    return arena_format(&core->target.arena, UNKNOWN_DIRECTORY "%s", file_name_of(text));
}

/* A library knows its own name, but not its directory. */
static addr_t own_name(const struct target *target, const struct loaded_elf *elf)
{
    addr_t strings = dynamic_value(target, elf, DT_STRTAB);
    addr_t offset = dynamic_value(target, elf, DT_SONAME);
    /* glibc's loader adds the bias in place, and musl's does not. */
    return offset ? strings + (strings < elf->bias ? elf->bias : 0) + offset : 0;
}

static const char *recover_path(const struct recovery *recovery, const struct loaded_elf *elf)
{
    struct core *core = recovery->core;
    addr_t section = dynamic_section(elf);
    const addr_t *listed = map_get(&recovery->paths, section);
    const char *path = core_path_at(core, listed ? *listed : 0);
    if (!path && section == recovery->program)
        path = core_path_at(core, core->program_path);
    if (!path)
        path = core_path_at(core, own_name(&core->target, elf));
    /* The loader's own path is among the program's constants, which a core may leave out. */
    if (path && starts_with(path, UNKNOWN_DIRECTORY "ld-linux"))
        return arena_format(&core->target.arena, "%s/%s", core->target.facts.cpu->loader_directory,
                            path + strlen(UNKNOWN_DIRECTORY));
    return path
               ?: arena_format(&core->target.arena, UNKNOWN_DIRECTORY "loaded-at-" ADDR_FORMAT,
                               elf->bias);
}

/* A change of permissions splits a segment, and gcore leaves out the pieces that it does not hold.
 */
static void add_segment(struct core *core, const struct loaded_elf *elf, const Elf64_Phdr *segment,
                        const char *path)
{
    enum { MAX_PIECES = 8 };
    addr_t start = elf->bias + segment->p_vaddr;
    addr_t end = align_up(start + segment->p_filesz, core->target.facts.page_size);
    addr_t at = start - start % core->target.facts.page_size;
    for (int piece = 0; piece < MAX_PIECES && at < end; piece++) {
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
    SCRATCH_ARENA(scratch);
    struct recovery recovery = {.core = core, .arena = &scratch};
    find_libraries(&recovery);
    LIST_EACH (start, &recovery.starts) {
        struct loaded_elf elf;
        if (!loaded_elf_read(&core->target, *start, &elf))
            continue;
        const char *path = recover_path(&recovery, &elf);
        for (size_t i = 0; i < elf.segment_count; i++)
            if (elf.segments[i].p_type == PT_LOAD)
                add_segment(core, &elf, &elf.segments[i], path);
    }
}
