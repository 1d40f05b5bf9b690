/* Finds, on this machine, the files that the target mapped. */
#include "target/backend.h"
#include "target/file_match.h"
#include "target/local_file.h"

string_list target_local_paths(const struct target *target, struct arena *arena, const char *path)
{
    string_list found = {0};
    if (path[0] != '/')
        return found;
    if (target->paths->sysroot)
        LIST_ADD(arena, &found, arena_format(arena, "%s%s", target->paths->sysroot, path));
    /* Each tail of the path, so that a library path can also name a whole JDK that has moved. */
    LIST_EACH (directory, &target->paths->library_paths)
        for (const char *tail = path; tail; tail = strchr(tail + 1, '/'))
            LIST_ADD(arena, &found, arena_format(arena, "%s%s", *directory, tail));
    LIST_ADD(arena, &found, arena_format(arena, "%s%s", target->root, path));
    return found;
}

static void warn_of_refusal(struct target *target, const char *path, enum file_match match)
{
    if (match == FILE_DIFFERS)
        warn(target->facts.warnings,
             "%s is not the file that %s had mapped, so it is not used; give the original with "
             "--sysroot or --lib-path",
             path, target->facts.name);
    else
        warn(target->facts.warnings,
             "%s is not used, because %s holds none of its pages to check it against", path,
             target->facts.name);
}

static void search(struct target *target, const struct mapping *mapping, struct local_file *file)
{
    SCRATCH_ARENA(scratch);
    string_list candidates = target_local_paths(target, &scratch, mapping->path);
    if (target->backend->mapping_link)
        LIST_ADD(&scratch, &candidates, target->backend->mapping_link(target, &scratch, mapping));
    const char *refused = NULL;
    enum file_match match = FILE_UNPROVEN;
    LIST_EACH (path, &candidates) {
        if (!local_file_open(file, *path))
            continue;
        match = match_file(target, mapping, file);
        if (match == FILE_MATCHES) {
            file->path = arena_string(&target->arena, *path);
            return;
        }
        refused = *path;
        local_file_close(file);
    }
    if (refused)
        warn_of_refusal(target, refused, match);
}

const struct local_file *target_mapped_file(struct target *target, const struct mapping *mapping)
{
    /* A capture holds too little of a file to check it against, and needs none. */
    if (!mapping->path || mapping->path[0] != '/' || target->facts.capture)
        return NULL;
    uint64_t key = hash_text(mapping->deleted, mapping->path);
    struct local_file *file = map_get(&target->files, key);
    if (!file) {
        file = ARENA_NEW(&target->arena, struct local_file);
        map_put(&target->arena, &target->files, key, file);
        search(target, mapping, file);
    }
    return file->bytes ? file : NULL;
}

void mapped_files_close(struct target *target)
{
    for (size_t i = 0; i < target->files.capacity; i++)
        if (target->files.entries[i].value)
            local_file_close(target->files.entries[i].value);
}
