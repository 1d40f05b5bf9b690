/* Finds, on this machine, the files that the target mapped, and says which are missing. */
#include "base/text.h"
#include "target/core/core.h"
#include "target/files/debug_server.h"
#include "target/files/file_match.h"
#include "target/files/file_watch.h"
#include "target/files/loaded_elf.h"
#include "target/files/local_file.h"

#include <dirent.h>
#include <errno.h>

enum { MAX_DIRECTORY_ENTRIES = 10000, FILES_IN_WARNING = 3 };

struct file_search {
    struct cursor first_bytes; /* during the search: those that tell the file, if any do */
    struct local_file file;
    const char *problem; /* when none was found: a sentence that begins with a path */
    bool too_large;      /* for the address space that is left */
    bool unprovable;     /* no copy of it would be accepted */
    const char *warning; /* once it has been missed */
};

static enum file_match match_beginning(const struct local_file *file, struct cursor wanted)
{
    const uint8_t *bytes = local_file_bytes(file, 0, wanted.size);
    return bytes && memcmp(bytes, wanted.bytes, wanted.size) == 0 ? FILE_MATCHES : FILE_DIFFERS;
}

static bool try_file(struct target *target, const struct mapping *mapping, const char *path,
                     struct file_search *search)
{
    struct arena *arena = &target->arena;
    if (!local_file_open(&search->file, path)) {
        if (errno == EACCES && !search->problem && !starts_with(path, "/proc/")) {
            search->problem = arena_format(arena, "%s may not be read", path);
        } else if (errno == ENOMEM && !search->too_large) {
            search->too_large = true;
            search->problem = arena_format(arena, "%s does not fit in our address space", path);
        }
        return false;
    }
    enum file_match match = search->first_bytes.size
                                ? match_beginning(&search->file, search->first_bytes)
                                : match_file(target, mapping, &search->file);
    if (match == FILE_MATCHES) {
        search->file.path = arena_string(arena, path);
        return true;
    }
    local_file_close(&search->file);
    search->unprovable = match == FILE_UNPROVEN;
    search->problem =
        arena_format(arena, "%s %s", path,
                     search->unprovable
                         ? "is not used, as the target holds none of its pages to check it against"
                         : "is not the file that the target had mapped");
    return false;
}

/* A library that was unpacked from a jar ran under a name that was made up for it. */
static bool try_other_names(struct target *target, const struct mapping *mapping,
                            const char *directory, struct local_file *file)
{
    SCRATCH_ARENA(scratch);
    DIR *entries = opendir(directory);
    const struct dirent *entry;
    for (int i = 0; entries && i < MAX_DIRECTORY_ENTRIES && (entry = readdir(entries)); i++) {
        const char *path = arena_format(&scratch, "%s/%s", directory, entry->d_name);
        if (local_file_open(file, path) && match_file(target, mapping, file) == FILE_MATCHES) {
            file->path = arena_string(&target->arena, path);
            break;
        }
        local_file_close(file);
    }
    if (entries)
        closedir(entries);
    return file->bytes;
}

static bool find_by_contents(struct target *target, const struct mapping *mapping,
                             struct file_search *search)
{
    const struct mapping *first = first_mapping_of_file(target, mapping);
    struct loaded_elf elf;
    if (!first || !loaded_elf_read(target, first->range.start, &elf))
        return false;
    LIST_EACH (directory, &target->paths->library_paths)
        if (try_other_names(target, mapping, *directory, &search->file))
            return true;
    /* A process has all of its pages, so its debug file is all that it needs. */
    if (target->facts.live)
        return false;
    SCRATCH_ARENA(scratch);
    const char *path = debug_server_fetch(target, DOWNLOAD_EXECUTABLE,
                                          loaded_elf_build_id(target, &scratch, &elf), NULL);
    return path && try_file(target, mapping, path, search);
}

static void run_search(struct target *target, const struct mapping *mapping,
                       struct file_search *search)
{
    SCRATCH_ARENA(scratch);
    string_list candidates = target_local_paths(target, &scratch, mapping->path);
    if (target->backend->mapping_link)
        LIST_ADD(&scratch, &candidates, target->backend->mapping_link(target, &scratch, mapping));
    LIST_EACH (path, &candidates)
        if (try_file(target, mapping, *path, search))
            return;
    if (!find_by_contents(target, mapping, search) && !search->problem)
        search->problem = arena_format(&target->arena, "%s %s", mapping->path,
                                       mapping->deleted ? "was deleted" : "was not found");
}

/* Any number of deleted files can have had one path, so those go by their address too. */
static uint64_t key_of(const struct target *target, const struct mapping *mapping)
{
    const struct mapping *first = mapping->deleted ? first_mapping_of_file(target, mapping) : NULL;
    return hash_text((first ? first->range.start : 0) + mapping->deleted, mapping->path);
}

static struct file_search *search_with(struct target *target, const struct mapping *mapping,
                                       struct cursor first_bytes)
{
    /* A capture holds too little of a file to check it against, and needs none. */
    if (!mapping->path || mapping->path[0] != '/' || target->facts.capture)
        return NULL;
    struct file_search *search = map_get(&target->files, key_of(target, mapping));
    if (!search) {
        search = ARENA_NEW(&target->arena, struct file_search);
        map_put(&target->arena, &target->files, key_of(target, mapping), search);
        search->first_bytes = first_bytes;
        run_search(target, mapping, search);
        if (search->file.bytes)
            target_rely_on(target, &search->file);
    }
    return search;
}

static struct file_search *search_for(struct target *target, const struct mapping *mapping)
{
    return search_with(target, mapping, (struct cursor){0});
}

const struct local_file *mapped_file_beginning(struct target *target, const struct mapping *mapping,
                                               struct cursor first_bytes)
{
    const struct file_search *search = search_with(target, mapping, first_bytes);
    return search && search->first_bytes.size && search->file.bytes ? &search->file : NULL;
}

bool mapped_files_know(const struct target *target, const struct mapping *mapping)
{
    return map_get(&target->files, key_of(target, mapping));
}

void mapped_files_adopt(struct target *target, const struct mapping *mapping,
                        const struct local_file *file)
{
    struct file_search *search = ARENA_NEW(&target->arena, struct file_search);
    search->file = *file;
    map_put(&target->arena, &target->files, key_of(target, mapping), search);
    target_rely_on(target, file);
}

const struct local_file *target_mapped_file(struct target *target, const struct mapping *mapping)
{
    const struct file_search *search = search_for(target, mapping);
    return search && search->file.bytes ? &search->file : NULL;
}

struct missing_file target_missing_file(struct target *target, const struct mapping *mapping)
{
    const struct file_search *search = search_for(target, mapping);
    if (!search || search->file.bytes)
        return (struct missing_file){0};
    if (search->too_large)
        return (struct missing_file){search->problem, "raise the limit with `ulimit -v`"};
    if (search->unprovable)
        return (struct missing_file){
            search->problem, "only a core that holds them can use it, which is a whole one from a "
                             "process whose /proc/PID/coredump_filter is 0x3f"};
    return (struct missing_file){
        search->problem,
        target->facts.live
            ? "give a folder of originals with --lib-path, or run as root with CAP_SYS_ADMIN, "
              "which can read deleted files"
            : "give a folder of originals or the JDK with --lib-path, or a copy of that machine's "
              "files with --sysroot"};
}

typedef LIST(struct file_search *) search_list;

/* The one that was missed, and with a library, the others that no warning has counted yet. */
static search_list missing_with(struct target *target, struct arena *arena,
                                struct file_search *missed)
{
    search_list missing = {0};
    LIST_ADD(arena, &missing, missed);
    bool is_library = false;
    LIST_EACH (mapping, &target->facts.mappings) {
        struct file_search *search = mapping->executable ? search_for(target, mapping) : NULL;
        is_library |= search == missed;
        if (search && search != missed && !search->file.bytes && !search->warning &&
            search != missing.items[missing.count - 1])
            LIST_ADD(arena, &missing, search);
    }
    missing.count = is_library ? missing.count : 1;
    return missing;
}

static void write_warning(struct target *target, const struct mapping *mapping,
                          struct file_search *missed)
{
    SCRATCH_ARENA(scratch);
    search_list missing = missing_with(target, &scratch, missed);
    size_t named = min_u64(missing.count, missed->unprovable ? 1 : FILES_IN_WARNING);
    struct text text = {.arena = &target->arena};
    for (size_t i = 0; i < named; i++)
        text_format(&text, "%s%s", i ? ", " : "", missing.items[i]->problem);
    if (named < missing.count)
        text_format(&text, ", and `jvmscope info` lists %zu more missing", missing.count - named);
    text_format(&text, ", so names, lines or code from there may be absent; %s",
                target_missing_file(target, mapping).remedy);
    LIST_EACH (search, &missing)
        (*search)->warning = text_string(&text);
}

void target_miss_file(struct target *target, const struct mapping *mapping)
{
    struct file_search *search = search_for(target, mapping);
    if (!search || search->file.bytes)
        return;
    if (!search->warning)
        write_warning(target, mapping, search);
    warn(target->facts.warnings, "%s", search->warning);
}

void mapped_files_close(struct target *target)
{
    for (size_t i = 0; i < target->files.capacity; i++) {
        struct file_search *search = target->files.entries[i].value;
        if (search)
            local_file_close(&search->file);
    }
}
