/*
 * The kernel leaves a hole in a core for each anonymous page that was never touched, and writes the
 * others, even those that are all zero. gcore fills the holes, and a copy may move them.
 */
#include "target/core/core.h"
#include "target/residency.h"

#include <unistd.h>

static bool is_zero(const uint8_t *bytes, size_t size)
{
    return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static bool is_counted(const struct mapping *mapping)
{
    return !mapping->path && mapping->readable;
}

/* Adds what the file has data for. True if that is not all of the mapping. */
static bool add_data(const struct core *core, const struct mapping *mapping, struct arena *arena,
                     struct residency *data)
{
    const struct stored_bytes *stored = stored_for(core, mapping);
    uint64_t end = stored->offset + stored->held, found = 0;
    bool can_seek = !core->target.facts.compression;
    for (uint64_t at = stored->offset; at < end;) {
        off_t start = can_seek ? lseek(core->descriptor, (off_t)at, SEEK_DATA) : (off_t)at;
        if (start < 0 && errno == ENXIO)
            break;
        off_t hole = can_seek && start >= 0 ? lseek(core->descriptor, start, SEEK_HOLE) : -1;
        uint64_t from = min_u64(start < 0 ? at : (uint64_t)start, end);
        at = hole <= start ? end : min_u64((uint64_t)hole, end);
        addr_t origin = mapping->range.start - stored->offset;
        residency_add(data, arena, (struct range){origin + from, origin + at});
        found += at - from;
    }
    return found < stored->held;
}

/* Adds the pages of data that are not all zero. With no `nonzero`, says whether any is. */
static bool sift_pages(const struct core *core, const struct residency *data, struct arena *arena,
                       struct residency *nonzero)
{
    uint64_t page_size = core->target.facts.page_size;
    LIST_EACH (mapping, &core->target.facts.mappings) {
        const struct stored_bytes *stored = stored_for(core, mapping);
        addr_t end = mapping->range.start + stored->held;
        for (addr_t at = next_resident(data, mapping->range.start); at < end;) {
            addr_t page = max_u64(at - at % page_size, mapping->range.start);
            uint64_t size = min_u64(page_size, end - page);
            bool zero =
                is_zero(core->file.bytes + stored->offset + (page - mapping->range.start), size);
            if (zero && !nonzero)
                return true;
            if (!zero && nonzero)
                residency_add(nonzero, arena, (struct range){page, page + size});
            at = next_resident(data, page + size);
        }
    }
    return false;
}

void core_residency(struct target *target, struct arena *arena, struct residency *residency)
{
    const struct core *core = (const struct core *)target;
    struct residency data = {.basis = RESIDENCY_ANONYMOUS};
    bool has_holes = false, aligned = true;
    LIST_EACH (mapping, &target->facts.mappings) {
        if (!is_counted(mapping))
            continue;
        has_holes |= add_data(core, mapping, arena, &data);
        aligned &= stored_for(core, mapping)->offset % TARGET_PAGE_SIZE == 0;
    }
    /* Every JVM has touched pages of zeros. If none is left, a tool has made holes of them. */
    if (has_holes && aligned && sift_pages(core, &data, arena, NULL)) {
        *residency = data;
        return;
    }
    residency->basis = RESIDENCY_NONZERO;
    sift_pages(core, &data, arena, residency);
}
