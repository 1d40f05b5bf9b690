/* Finds a module's separate debug file: by its build id or its .gnu_debuglink, or from a server. */
#include "base/text.h"
#include "native/module.h"
#include "target/core/compressed.h"
#include "target/files/file_watch.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>

#define DEBUG_ROOT "/usr/lib/debug"

enum { MAX_EMBEDDED_SYMBOLS_SIZE = 256 << 20 };

struct search {
    struct native *native;
    struct arena *arena;
    struct build_id id;
    GElf_Word checksum; /* stands in for a build id */
    struct debug_file *result;
};

static struct build_id build_id_of(Elf *elf)
{
    const void *bytes = NULL;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    return (struct build_id){bytes, size > 0 ? size : 0};
}

struct build_id module_build_id(struct native *native, struct module *module)
{
    return build_id_of(module_load(native, module)->image.elf);
}

static bool is_wanted(const struct search *search, const struct local_file *file, Elf *elf)
{
    if (!search->id.size)
        return libdeflate_crc32(0, file->bytes, file->size) == search->checksum;
    struct build_id id = build_id_of(elf);
    return id.size == search->id.size && memcmp(id.bytes, search->id.bytes, id.size) == 0;
}

static bool try_local_path(const struct search *search, const char *path)
{
    struct local_file file;
    if (!path || !local_file_open(&file, path))
        return false;
    Elf *elf = local_file_elf(&file);
    bool useful = section_named(elf, ".debug_info") || section_named(elf, ".symtab") ||
                  section_named(elf, ".debug_str");
    if (useful && is_wanted(search, &file, elf)) {
        file.path = arena_string(&search->native->arena, path);
        *search->result = (struct debug_file){.file = file, .elf = elf};
        target_rely_on(search->native->target, &file);
        return true;
    }
    search->result->refused = arena_string(&search->native->arena, path);
    elf_end(elf);
    local_file_close(&file);
    return false;
}

static bool try_target_path(const struct search *search, const char *path)
{
    string_list paths = target_local_paths(search->native->target, search->arena, path);
    LIST_EACH (local, &paths)
        if (try_local_path(search, *local))
            return true;
    return false;
}

static bool find_by_build_id(const struct search *search)
{
    if (search->id.size <= 1)
        return false;
    struct text path = {.arena = search->arena};
    text_format(&path, DEBUG_ROOT "/.build-id/%02x/", search->id.bytes[0]);
    for (size_t i = 1; i < search->id.size; i++)
        text_format(&path, "%02x", search->id.bytes[i]);
    text_add(&path, ".debug");
    return try_target_path(search, text_string(&path));
}

static bool find_on_server(const struct search *search)
{
    return try_local_path(
        search, debug_server_fetch(search->native->target, DOWNLOAD_DEBUG_FILE, search->id, NULL));
}

static bool find_by_link(struct search *search, const struct module *module)
{
    static const struct {
        const char *before, *after;
    } places[] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
    const struct image *image = &module->contents->image;
    const char *link = dwelf_elf_gnu_debuglink(image->elf, &search->checksum);
    int directory_length = (int)(module->name - module->path);
    for (size_t i = 0; link && i < COUNT_OF(places); i++) {
        const char *path = arena_format(search->arena, "%s%.*s%s%s", places[i].before,
                                        directory_length, module->path, places[i].after, link);
        if (!equals(path, module->path) && try_target_path(search, path))
            return true;
    }
    return false;
}

/* The link is never loaded, so it goes with the file. A build id makes it safe to guess. */
static bool find_by_usual_name(const struct search *search, const struct module *module)
{
    if (module->contents->image.file.path || !search->id.size)
        return false;
    const char *path = module->path;
    int stem = (int)(strlen(path) - (ends_with(path, ".so") ? strlen(".so") : 0));
    return try_target_path(search, arena_format(search->arena, "%.*s.debuginfo", stem, path)) ||
           try_target_path(search, arena_format(search->arena, "%s.debug", path)) ||
           try_target_path(search, arena_format(search->arena, DEBUG_ROOT "%s.debug", path));
}

Elf *module_debug_elf(struct native *native, struct module *module)
{
    struct module_contents *contents = module_load(native, module);
    if (contents->image.elf && !contents->debug_file_loaded) {
        contents->debug_file_loaded = true;
        SCRATCH_ARENA(scratch);
        struct search search = {.native = native,
                                .arena = &scratch,
                                .id = module_build_id(native, module),
                                .result = &contents->debug};
        if (!find_by_build_id(&search) && !find_by_link(&search, module) &&
            !find_by_usual_name(&search, module) && !equals(module->path, VDSO_PATH))
            find_on_server(&search);
    }
    return contents->debug.elf;
}

Elf *module_shared_debug_elf(struct native *native, struct module *module)
{
    struct module_contents *contents = module->contents;
    const char *path;
    const void *id;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(contents->dwarf, &path, &id);
    if (size <= 0)
        return NULL;
    SCRATCH_ARENA(scratch);
    struct search search = {
        .native = native, .arena = &scratch, .id = {id, size}, .result = &contents->shared_debug};
    const char *linking = contents->debug.file.path ?: contents->image.file.path;
    const char *slash = linking ? strrchr(linking, '/') : NULL;
    const char *beside =
        slash ? arena_format(&scratch, "%.*s/%s", (int)(slash - linking), linking, path) : NULL;
    if (!find_by_build_id(&search) && !try_target_path(&search, path) &&
        !try_local_path(&search, beside))
        find_on_server(&search);
    return contents->shared_debug.elf;
}

Elf *embedded_symbols_elf(struct arena *arena, Elf *elf)
{
    Elf_Scn *section = section_named(elf, ".gnu_debugdata");
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    if (!data || !data->d_buf)
        return NULL;
    struct text bytes = {.arena = arena};
    struct compressed stream;
    compressed_open(&stream, data->d_buf, data->d_size);
    const uint8_t *piece;
    for (size_t size;
         bytes.length < MAX_EMBEDDED_SYMBOLS_SIZE && compressed_next(&stream, &piece, &size);)
        text_add_bytes(&bytes, (const char *)piece, size);
    bool whole = !stream.problem && bytes.length < MAX_EMBEDDED_SYMBOLS_SIZE;
    compressed_close(&stream);
    struct local_file file = {.bytes = (uint8_t *)bytes.bytes, .size = bytes.length};
    return whole ? local_file_elf(&file) : NULL;
}

void debug_file_close(struct debug_file *debug)
{
    elf_end(debug->elf);
    local_file_close(&debug->file);
}

void native_find_debug_files(struct native *native)
{
    LIST_EACH (module, &native->modules) {
        const struct module_contents *contents = module_load(native, *module);
        Elf *elf = contents->debug_file_loaded ? NULL : contents->image.elf;
        if (elf && !(section_named(elf, ".debug_info") && section_named(elf, ".symtab")))
            module_debug_elf(native, *module);
    }
}
