/* Finds a module's separate debug file, by its build id or its .gnu_debuglink. */
#include "base/text.h"
#include "native/module.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>

#define DEBUG_ROOT "/usr/lib/debug"

struct search {
    const struct target *target;
    struct module_contents *contents;
    struct arena *arena;
    const void *build_id;
    ssize_t build_id_size;
    GElf_Word checksum;
};

static bool belongs_to_module(const struct search *search, const struct local_file *file, Elf *elf)
{
    if (!section_named(elf, ".debug_info") && !section_named(elf, ".symtab"))
        return false;
    if (search->build_id_size <= 0)
        return libdeflate_crc32(0, file->bytes, file->size) == search->checksum;
    const void *id;
    return dwelf_elf_gnu_build_id(elf, &id) == search->build_id_size &&
           memcmp(id, search->build_id, search->build_id_size) == 0;
}

static bool try_local_path(const struct search *search, const char *path)
{
    struct local_file file;
    if (!local_file_open(&file, path))
        return false;
    Elf *elf = local_file_elf(&file);
    if (!elf || !belongs_to_module(search, &file, elf)) {
        elf_end(elf);
        local_file_close(&file);
        return false;
    }
    search->contents->debug_file = (struct local_file){.bytes = file.bytes, .size = file.size};
    search->contents->debug_elf = elf;
    return true;
}

static bool try_target_path(const struct search *search, const char *path)
{
    string_list paths = target_local_paths(search->target, search->arena, path);
    LIST_EACH (local, &paths)
        if (try_local_path(search, *local))
            return true;
    /* The debug files for a container's libraries may be installed outside it. */
    return target_facts(search->target)->live && try_local_path(search, path);
}

static bool find_by_build_id(const struct search *search)
{
    if (search->build_id_size <= 1)
        return false;
    const uint8_t *id = search->build_id;
    struct text path = {.arena = search->arena};
    text_format(&path, DEBUG_ROOT "/.build-id/%02x/", id[0]);
    for (ssize_t i = 1; i < search->build_id_size; i++)
        text_format(&path, "%02x", id[i]);
    text_add(&path, ".debug");
    return try_target_path(search, text_string(&path));
}

static bool find_by_link(struct search *search, const struct module *module)
{
    static const struct {
        const char *before, *after;
    } places[] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
    const char *link = dwelf_elf_gnu_debuglink(search->contents->image.elf, &search->checksum);
    int directory_length = (int)(module->name - module->path);
    for (size_t i = 0; link && i < COUNT_OF(places); i++) {
        const char *path = arena_format(search->arena, "%s%.*s%s%s", places[i].before,
                                        directory_length, module->path, places[i].after, link);
        if (!equals(path, module->path) && try_target_path(search, path))
            return true;
    }
    return false;
}

Elf *module_debug_elf(struct native *native, struct module *module)
{
    struct module_contents *contents = module_load(native, module);
    if (contents->image.elf && !contents->debug_file_loaded) {
        contents->debug_file_loaded = true;
        SCRATCH_ARENA(scratch);
        struct search search = {.target = native->target, .contents = contents, .arena = &scratch};
        search.build_id_size = dwelf_elf_gnu_build_id(contents->image.elf, &search.build_id);
        if (!find_by_build_id(&search))
            find_by_link(&search, module);
    }
    return contents->debug_elf;
}
