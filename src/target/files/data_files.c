#include "target/files/data_files.h"

#include "target/capture/file.h"
#include "target/core/core.h"
#include "target/files/loaded_elf.h"

bool target_lacks_file_list(const struct target *target)
{
    if (target->facts.capture)
        return target->facts.capture->record.flags & CAPTURE_FILES_UNLISTED;
    return target->backend->close == core_close && ((const struct core *)target)->files_unlisted;
}

bool core_name_mapping(struct target *core, const struct mapping *mapping, addr_t path,
                       uint64_t file_offset)
{
    struct mapping *named = &core->facts.mappings.items[mapping - core->facts.mappings.items];
    named->path = core_path_at((struct core *)core, path);
    if (named->path) {
        named->file_offset = file_offset;
        named->untouched = false;
    }
    return named->path;
}

void core_identify_file(struct target *core, const struct mapping *mapping, const void *first_bytes,
                        size_t size)
{
    const struct local_file *file =
        mapped_file_beginning(core, mapping, cursor_over(first_bytes, size));
    LIST_EACH (part, &core->facts.mappings) {
        struct stored_bytes *stored = stored_for((struct core *)core, part);
        if (!file || !mappings_share_file(part, mapping) || !part->readable || stored->written ||
            part->file_offset >= file->size)
            continue;
        stored->stand_in = file->bytes + part->file_offset;
        stored->stand_in_size =
            min_u64(part->range.end - part->range.start, file->size - part->file_offset);
    }
}
