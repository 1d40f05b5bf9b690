#include "target/maps.h"

#include "base/host.h"
#include "base/text.h"

#include <elf.h>
#include <stdlib.h>

static void set_shared_path(struct target *target, struct mapping *mapping, const char *path)
{
    uint64_t key = hash_text(0, path);
    struct mapping *known = map_get(&target->known_paths, key);
    if (!known) {
        known = ARENA_NEW(&target->arena, struct mapping);
        mapping_set_path(target, known, path);
        map_put(&target->arena, &target->known_paths, key, known);
    }
    mapping->path = known->path;
    mapping->deleted = known->deleted;
}

static char *skip_word(char *text)
{
    text += strspn(text, " ");
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

/* "START-END rwxp OFFSET DEVICE INODE PATH" */
static bool parse_mapping(struct target *target, char *line, struct mapping *mapping)
{
    mapping->range.start = strtoull(line, &line, 16);
    if (*line != '-')
        return false;
    mapping->range.end = strtoull(line + 1, &line, 16);
    if (strlen(line) < strlen(" rwx"))
        return false;
    mapping->readable = line[1] == 'r';
    mapping->writable = line[2] == 'w';
    mapping->executable = line[3] == 'x';
    mapping->file_offset = strtoull(skip_word(line), &line, 16);
    const char *path = skip_word(skip_word(line));
    if (path[0] == '/' || equals(path, VDSO_PATH))
        set_shared_path(target, mapping, path);
    return mapping->range.start < mapping->range.end;
}

void maps_parse(struct target *target, struct arena *arena, char *text)
{
    mapping_list *mappings = &target->facts.mappings;
    *mappings = (mapping_list){0};
    addr_t covered = 0;
    for (char *line; (line = strsep(&text, "\n"));) {
        struct mapping mapping = {0};
        /* The list of a running process can change between two reads of it. */
        if (!parse_mapping(target, line, &mapping) || mapping.range.start < covered)
            continue;
        LIST_ADD(arena, mappings, mapping);
        covered = mapping.range.end;
    }
}

bool maps_find_cpu(struct target *target, struct error *error)
{
    target->facts.cpu = cpu_for_machine(host_elf_machine());
    LIST_EACH (mapping, &target->facts.mappings) {
        Elf64_Ehdr header;
        if (!mapping->path || !equals(mapping->path, VDSO_PATH) ||
            !target_read(target, mapping->range.start, &header, sizeof header))
            continue;
        target->facts.cpu = cpu_for_machine(header.e_machine);
        if (!target->facts.cpu || header.e_ident[EI_CLASS] != ELFCLASS64)
            return fail(error, ERROR_UNSUPPORTED,
                        "%s is a 32-bit process or one of another CPU, and only " READABLE_CPUS
                        " can be read; use jstack from its JDK",
                        target->facts.name);
    }
    return true;
}
