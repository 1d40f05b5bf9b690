/* Libraries that no process has loaded, each laid out whole as one mapping. */
#include "base/host.h"
#include "target/backend.h"
#include "target/files/local_file.h"

#include <errno.h>

/* Room for a file, and for the addresses that its headers give. */
static const addr_t spacing = (addr_t)1 << 36;

struct files {
    struct target target;
    LIST(struct local_file) files; /* one for each mapping */
};

static size_t files_copy(const struct target *target, addr_t address, void *buffer, size_t size)
{
    const struct mapping *mapping = target_mapping_at(target, address);
    if (!mapping)
        return 0;
    const struct local_file *file =
        &((const struct files *)target)->files.items[mapping - target->facts.mappings.items];
    size = min_u64(size, mapping->range.end - address);
    memcpy(buffer, file->bytes + (address - mapping->range.start), size);
    return size;
}

static void files_close(UNUSED struct target *target)
{
}

struct target *target_open_files(const string_list *libraries, const struct search_paths *paths,
                                 struct warnings *warnings)
{
    static const struct target_backend backend = {.copy = files_copy, .close = files_close};
    struct files *files = target_new(sizeof *files, &backend, paths, warnings);
    struct target *target = &files->target;
    target->facts.name = "the libraries";
    target->facts.cpu = cpu_for_machine(host_elf_machine());
    LIST_EACH (path, libraries) {
        struct local_file file;
        if (!local_file_open(&file, arena_string(&target->arena, *path))) {
            warn_partial(warnings, "cannot open %s: %s", *path, strerror(errno));
            continue;
        }
        addr_t start = spacing * (files->files.count + 1);
        struct mapping mapping = {.range = {start, start + min_u64(file.size, spacing / 2)},
                                  .path = file.path,
                                  .readable = true,
                                  .executable = true};
        LIST_ADD(&target->arena, &target->facts.mappings, mapping);
        LIST_ADD(&target->arena, &files->files, file);
        mapped_files_adopt(target, &mapping, &file);
    }
    return target;
}
