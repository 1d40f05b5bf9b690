/* Finds the source files that a module's DWARF names, and says how much of it can be shown. */
#include "base/text.h"
#include "native/module.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

enum { SAMPLED_SOURCES = 8, MAX_UNITS = 1 << 20 };

static const char *find_in_roots(const struct target *target, struct arena *arena, const char *name)
{
    string_list copies = target_sysroot_paths(target, arena, name);
    LIST_EACH (copy, &copies)
        if (is_file_with_contents(*copy))
            return *copy;
    /* A path through /proc goes when the process does, so ours is better if it is the same file. */
    const char *path = target_path_in_root(target, arena, name);
    if (is_file_with_contents(path) && !is_same_file(path, name))
        return path;
    return is_file_with_contents(name) ? name : NULL;
}

static const char *find_locally(const struct target *target, struct arena *arena, const char *name)
{
    const char *path = name[0] == '/' ? find_in_roots(target, arena, name) : NULL;
    for (const char *tail = name; tail && !path; tail = strchr(tail, '/')) {
        tail += strspn(tail, "/");
        LIST_EACH (directory, &target_search_paths(target)->source_paths) {
            const char *candidate = arena_format(arena, "%s/%s", *directory, tail);
            if (is_file_with_contents(candidate))
                return candidate;
        }
    }
    return path;
}

const char *module_source_file(struct native *native, struct module *module, struct arena *arena,
                               const char *name)
{
    SCRATCH_ARENA(scratch);
    const char *path = find_locally(native->target, &scratch, name);
    if (!path)
        path = debug_server_fetch(native->target, DOWNLOAD_SOURCE, module_build_id(native, module),
                                  name);
    return path ? arena_string(arena, path) : NULL;
}

/* The main file of each unit that has a line table. */
static string_list unit_files(Dwarf *dwarf, struct arena *arena)
{
    string_list files = {0};
    Dwarf_Die unit;
    for (Dwarf_CU *next = NULL;
         dwarf && files.count < MAX_UNITS &&
         dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL) == 0;) {
        const char *name = dwarf_diename(&unit);
        if (!name || name[0] == '<' || !dwarf_hasattr(&unit, DW_AT_stmt_list))
            continue;
        Dwarf_Attribute attribute;
        const char *directory = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
        LIST_ADD(arena, &files,
                 name[0] == '/' || !directory ? name
                                              : arena_format(arena, "%s/%s", directory, name));
    }
    return files;
}

struct debug_data module_debug_data(struct native *native, struct module *module,
                                    struct arena *arena)
{
    struct module_contents *contents = module_load(native, module);
    string_list files = unit_files(module_dwarf(native, module), arena);
    GElf_Word checksum;
    struct debug_data data = {
        .local_symbols = module_has_local_symbols(native, module),
        .lines = files.count,
        .link =
            contents->image.elf ? dwelf_elf_gnu_debuglink(contents->image.elf, &checksum) : NULL,
        .debug_file = contents->debug.file.path,
        .refused_debug_file = contents->debug.refused,
        .sampled_sources = min_u64(files.count, SAMPLED_SOURCES),
    };
    for (size_t i = 0; i < data.sampled_sources; i++) {
        const char *name = files.items[i * files.count / data.sampled_sources];
        const char *path = module_source_file(native, module, arena, name);
        data.found_sources += path != NULL;
        if (path && !data.found_source)
            data.found_source = path;
        if (!path && !data.missing_source)
            data.missing_source = name;
    }
    return data;
}
