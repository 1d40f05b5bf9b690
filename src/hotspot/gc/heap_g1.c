/*
 * G1's regions. An old one may keep dead objects whose classes are gone, which only the collector's
 * bitmap tells from the living. Neither the bitmap nor the part of a region that needs it is
 * exported, so both are recognised by their contents.
 */
#include "hotspot/gc/heap.h"

#include <limits.h>

/* A bitmap's record, in words: what it covers, its scale, and later its bits and their number. */
enum { COVERED_START, COVERED_WORDS, BITMAP_SHIFT, BITMAP_WORDS = 9 };
enum { MARKER_HEAP = 1, MARKER_SEARCH_WORDS = 64, POINTER_SEARCH_WORDS = 32 };
enum { SAMPLED_REGIONS = 64, WORD_SHIFT = 3 };

struct g1 {
    struct hotspot *hs;
    const struct layout *layout;
    addr_t collected_heap;
    address_list records; /* of the regions */
};

static bool read_bitmap(struct g1 *g1, addr_t record, struct mark_bitmap *marks)
{
    struct range heap = g1->hs->now.heap.reserved;
    uint64_t words[BITMAP_WORDS];
    if (!target_read(g1->hs->vm.target, record, words, sizeof words))
        return false;
    uint32_t shift = (uint32_t)words[BITMAP_SHIFT];
    if (words[COVERED_START] != heap.start ||
        words[COVERED_WORDS] != (heap.end - heap.start) / WORD_SIZE || shift >= 32)
        return false;
    for (int word = BITMAP_SHIFT + 1; word + 1 < BITMAP_WORDS; word++) {
        *marks = (struct mark_bitmap){words[word], heap.start, shift + WORD_SHIFT};
        if (words[word + 1] == words[COVERED_WORDS] >> shift)
            return true;
    }
    return false;
}

/* A pointer to a bitmap may lead to a vtable pointer before its record. */
static bool points_to(addr_t pointer, addr_t bitmap)
{
    return pointer == bitmap || pointer == bitmap - WORD_SIZE;
}

/* Pointers to both follow them, the first to that of the last marking. Each also points to itself.
 */
static addr_t choose_bitmap(struct g1 *g1, const addr_t bitmaps[2])
{
    struct reader reader = hotspot_reader(g1->hs);
    addr_t chosen = 0;
    for (int word = 0; word < POINTER_SEARCH_WORDS; word++) {
        addr_t first = read_pointer(&reader, word_at(bitmaps[1], word));
        addr_t second = read_pointer(&reader, word_at(bitmaps[1], word + 1));
        for (int i = 0; i < 2; i++)
            if (points_to(first, bitmaps[i]) && points_to(second, bitmaps[1 - i]))
                chosen = bitmaps[i];
    }
    return chosen;
}

/* The marker starts with its thread and the heap, and soon has its bitmaps. */
static bool read_marker(struct g1 *g1, addr_t marker, struct mark_bitmap *marks)
{
    struct reader reader = hotspot_reader(g1->hs);
    if (read_pointer(&reader, word_at(marker, MARKER_HEAP)) != g1->collected_heap)
        return false;
    addr_t found[2];
    size_t count = 0, wanted = g1->layout->g1_has_two_bitmaps ? 2 : 1;
    for (int word = MARKER_HEAP; word < MARKER_SEARCH_WORDS && count < wanted; word++)
        if (read_bitmap(g1, word_at(marker, word), marks))
            found[count++] = word_at(marker, word);
    return count == wanted && (count == 1 || read_bitmap(g1, choose_bitmap(g1, found), marks));
}

static bool find_bitmap(struct g1 *g1, struct mark_bitmap *marks)
{
    struct reader reader = hotspot_reader(g1->hs);
    uint64_t size = min_u64(g1->layout->g1_size.value, UINT16_MAX);
    for (uint64_t offset = 0; offset < size; offset += WORD_SIZE)
        if (read_marker(g1, read_pointer(&reader, g1->collected_heap + offset), marks))
            return true;
    return false;
}

static bool points_into_region(struct g1 *g1, addr_t record, uint64_t offset)
{
    struct reader reader = hotspot_reader(g1->hs);
    addr_t value = read_pointer(&reader, record + offset);
    return value >= read_field(&reader, record, g1->layout->g1_bottom) &&
           value <= read_field(&reader, record, g1->layout->g1_end) && !reader.failed;
}

/* A region's last addresses are the tops at the start of each marking, or where it is parsable. */
static uint64_t find_marked_top(struct g1 *g1)
{
    size_t sampled = min_u64(g1->records.count, SAMPLED_REGIONS);
    uint64_t size = min_u64(g1->layout->g1_region_size.value, UINT16_MAX) & -(uint64_t)WORD_SIZE;
    uint64_t exported = max_u64(g1->layout->g1_top.value, g1->layout->g1_end.value);
    for (uint64_t offset = size; offset > exported + WORD_SIZE;) {
        offset -= WORD_SIZE;
        size_t agreeing = 0;
        for (size_t i = 0; i < sampled; i++)
            agreeing += points_into_region(g1, g1->records.items[i], offset);
        if (2 * agreeing > sampled)
            return offset - (g1->layout->g1_has_two_bitmaps ? WORD_SIZE : 0);
    }
    return 0;
}

/* Objects mapped from an archive are never marked, unless a JDK 17 program may have changed them.
 */
static bool is_never_marked(const struct layout *layout, uint64_t type)
{
    enum { CLOSED = 1 };
    return type & layout->g1_archive.value && type & (CLOSED | layout->g1_old.value);
}

static void add_region(struct g1 *g1, addr_t record, uint64_t marked_top, struct heap_map *map)
{
    const struct layout *layout = g1->layout;
    struct reader reader = hotspot_reader(g1->hs);
    struct heap_region region = {{read_field(&reader, record, layout->g1_bottom),
                                  read_field(&reader, record, layout->g1_top)},
                                 .marked_below = read_pointer(&reader, record + marked_top)};
    uint64_t type = layout->g1_type.present ? read_field(&reader, record, layout->g1_type) : 0;
    uint64_t size = read_static(&reader, layout->g1_region_bytes);
    struct heap_region *last = map->regions.count ? &map->regions.items[map->regions.count - 1] : 0;
    if (reader.failed || !points_into_region(g1, record, marked_top)) {
        map->lost_bytes += size;
    } else if (last && (layout->g1_type.present ? type == layout->g1_continues.value
                                                : range_holds(last->range, region.range.start))) {
        /* JDK 8 does not export the type, but stretches the first region over the whole object. */
        last->range.end = max_u64(last->range.end, layout->g1_type.present ? region.range.end : 0);
    } else {
        region.one_object =
            type & layout->g1_humongous.value || region.range.end - region.range.start > size;
        if (region.one_object || is_never_marked(layout, type))
            region.marked_below = 0;
        LIST_ADD(&g1->hs->vm.arena, &map->regions, region);
    }
}

/* G1 frees a region that has nothing marked, so a bitmap that is all clear is the wrong one. */
static bool bitmap_is_in_use(struct g1 *g1, const struct heap_map *map)
{
    struct reader reader = hotspot_reader(g1->hs);
    const struct mark_bitmap *marks = &map->marks;
    size_t searched = 0;
    LIST_EACH (region, &map->regions) {
        if (region->marked_below <= region->range.start)
            continue;
        addr_t first =
            marks->bits + ((region->range.start - marks->base) >> marks->shift) / CHAR_BIT;
        uint64_t size = ((region->marked_below - region->range.start) >> marks->shift) / CHAR_BIT;
        for (uint64_t offset = 0; offset <= size && !reader.failed; offset += WORD_SIZE)
            if (read_u64(&reader, first + offset))
                return true;
        if (++searched == SAMPLED_REGIONS)
            break;
    }
    return !searched;
}

static bool has_rows(const struct layout *layout)
{
    bool has_types =
        ALL_PRESENT(layout->g1_type, layout->g1_humongous, layout->g1_continues, layout->g1_old) &&
        (layout->g1_archive.present || layout->release >= 21);
    return ALL_PRESENT(layout->g1_size, layout->g1_manager, layout->g1_table,
                       layout->g1_region_size, layout->g1_region_bytes) &&
           (has_types || layout->release == 8);
}

bool map_g1(struct hotspot *hs, struct reader *reader, addr_t collected_heap, struct heap_map *map)
{
    SCRATCH_ARENA(scratch);
    const struct layout *layout = &hs->layout;
    struct g1 g1 = {.hs = hs, .layout = layout, .collected_heap = collected_heap};
    if (!has_rows(layout))
        return false;
    addr_t table = collected_heap + layout->g1_manager.value + layout->g1_table.value;
    addr_t records = read_field(reader, table, layout->g1_table_base);
    uint64_t count = min_u64(read_field(reader, table, layout->g1_table_length), MAX_HEAP_REGIONS);
    for (uint64_t i = 0; i < count && !reader->failed; i++) {
        addr_t record = read_pointer(reader, word_at(records, (int64_t)i));
        if (record)
            LIST_ADD(&scratch, &g1.records, record);
    }
    uint64_t marked_top = find_bitmap(&g1, &map->marks) ? find_marked_top(&g1) : 0;
    if (marked_top)
        LIST_EACH (record, &g1.records)
            add_region(&g1, *record, marked_top, map);
    return marked_top && bitmap_is_in_use(&g1, map);
}
