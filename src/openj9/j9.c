#include "openj9/j9.h"

#include "java/strings.h"
#include "target/redaction.h"

addr_t j9_word(const struct j9 *j9, addr_t record, uint64_t offset)
{
    struct reader reader = j9_reader(j9);
    return record && offset != ABSENT ? read_pointer(&reader, record + offset) : 0;
}

addr_t read_srp(struct reader *reader, addr_t address)
{
    int32_t distance = read_i32(reader, address);
    return distance ? address + (addr_t)(int64_t)distance : 0;
}

const uint8_t *read_utf8_bytes(struct j9 *j9, struct reader *reader, addr_t address, size_t *size)
{
    *size = read_u16(reader, address);
    const uint8_t *bytes = (const uint8_t *)"";
    if (*size)
        bytes = target_view(j9->vm.target, &j9->vm.arena, address + sizeof(uint16_t), *size);
    if (!bytes)
        reader_fail(reader, address);
    return reader->failed ? NULL : bytes;
}

const char *read_name(struct j9 *j9, struct reader *reader, addr_t srp)
{
    size_t size;
    const uint8_t *bytes = read_utf8_bytes(j9, reader, read_srp(reader, srp), &size);
    return bytes ? java_name_to_utf8(&j9->vm.arena, bytes, size) : "";
}

addr_t skip_section(struct reader *reader, addr_t section)
{
    return section + sizeof(uint32_t) + align_up(read_u32(reader, section), sizeof(uint32_t));
}

struct cursor j9_view_up_to(struct j9 *j9, struct arena *arena, addr_t address, size_t size)
{
    const uint8_t *bytes = target_preview(j9->vm.target, arena, address, size);
    if (!bytes) {
        addr_t end = address;
        uint8_t probe;
        while (end - address < size && target_read(j9->vm.target, end, &probe, 1))
            end = align_up(end + 1, TARGET_PAGE_SIZE);
        size = min_u64(size, end - address);
        bytes = target_view(j9->vm.target, arena, address, size);
    }
    return cursor_over(bytes, size);
}

bool j9_confirm(struct j9 *j9, addr_t address, const struct cursor *view)
{
    return target_confirm(j9->vm.target, address, view->position);
}
