#include "hotspot/gc/zgc.h"

#include "hotspot/flags.h"
#include "target/redaction.h"

#include <string.h>

enum { GRANULE_SHIFT = 21, OLDER_COLOUR_BITS = 4, MAX_FORWARDING_ENTRIES = 1 << 22 };
enum generation { YOUNG, OLD, GENERATION_COUNT };

/* A generational colour: the low 16 bits of a reference. Exactly one remap bit is set. */
enum { COLOUR_BITS = 16, FIRST_REMAP_BIT = 12, REMAP_MASK = 0xf000, REMEMBERED_MASK = 0x30 };

struct zgc {
    bool generational;
    uint32_t inverted; /* the bits of a colour that this CPU stores the other way round */
    bool readable;     /* all of the following could be read */
    uint64_t offset_mask;
    uint64_t size; /* of the offsets in use; 0 when it may be all of them */
    uint64_t good_mask;
    uint64_t moved_mask;             /* not generational: colours from before the last relocation */
    addr_t tables[GENERATION_COUNT]; /* a forwarding table for each granule of the heap */
    addr_t pages;                    /* JDK 11 keeps each table in its page */
    struct vm_item start, shift, entry_count, forwarding_size;
    struct vm_item page_type, page_table, page_entries, page_entry_count;
};

/* JDK 21 to 23 have both collectors, and name the older one's types with X for Z. */
struct names {
    struct hotspot *hs;
    char letter;
};

static struct vm_item find(struct names names, const char *name)
{
    char *spelled = arena_string(&names.hs->vm.arena, name);
    for (char *z = strchr(spelled, 'Z'); z; z = strchr(z + 1, 'Z'))
        *z = names.letter;
    return structs_find(&names.hs->structs, spelled);
}

static uint64_t read_global(struct names names, struct reader *reader, const char *name)
{
    addr_t globals = read_static(reader, find(names, "ZGlobalsForVMStructs::_instance_p"));
    const char *member = arena_format(&names.hs->vm.arena, "ZGlobalsForVMStructs::%s", name);
    return read_u64(reader, read_field(reader, globals, find(names, member)));
}

/*
 * The generations are not exported. Each has its number, then pointers to the heap's page allocator
 * and page table, then the size and the address of its map of forwarding tables.
 */
static void find_generations(struct names names, struct reader *reader, addr_t heap,
                             struct zgc *zgc)
{
    enum { NUMBER = -1, ALLOCATOR, PAGE_TABLE, MAP_SIZE, MAP };
    addr_t allocator = heap + read_constant(reader, find(names, "ZHeap::_page_allocator"));
    addr_t page_table = heap + read_constant(reader, find(names, "ZHeap::_page_table"));
    addr_t end = heap + read_constant(reader, find(names, "ZHeap"));
    for (addr_t at = word_at(heap, 1); word_at(at, MAP) < end; at += WORD_SIZE) {
        if (read_pointer(reader, word_at(at, ALLOCATOR)) != allocator ||
            read_pointer(reader, word_at(at, PAGE_TABLE)) != page_table)
            continue;
        uint8_t number = read_u8(reader, word_at(at, NUMBER));
        uint64_t granules = read_u64(reader, word_at(at, MAP_SIZE));
        if (number < GENERATION_COUNT && granules &&
            granules <= (zgc->offset_mask + 1) >> GRANULE_SHIFT) {
            zgc->tables[number] = read_pointer(reader, word_at(at, MAP));
            zgc->size = granules << GRANULE_SHIFT;
        }
    }
    if (!zgc->tables[YOUNG] || !zgc->tables[OLD])
        reader_fail(reader, heap);
}

static void find_tables(struct names names, struct reader *reader, addr_t heap, struct zgc *zgc)
{
    struct vm_item pages = find(names, "ZHeap::_pagetable");
    if (pages.present) {
        zgc->offset_mask = read_constant(reader, find(names, "ZAddressOffsetMask"));
        zgc->pages = read_field(reader, heap + pages.value,
                                find(names, "ZAddressRangeMapForPageTable::_map"));
        zgc->start = find(names, "ZPage::_virtual");
        zgc->page_type = find(names, "ZPage::_type");
        zgc->page_table = find(names, "ZPage::_forwarding");
        zgc->page_entries = find(names, "ZForwardingTable::_table");
        zgc->page_entry_count = find(names, "ZForwardingTable::_size");
        return;
    }
    zgc->offset_mask = read_global(names, reader, "_ZAddressOffsetMask");
    zgc->start = find(names, "ZForwarding::_virtual");
    zgc->shift = find(names, "ZForwarding::_object_alignment_shift");
    zgc->entry_count = find(names, "ZForwarding::_entries");
    zgc->forwarding_size = find(names, "ZForwarding");
    if (zgc->generational)
        find_generations(names, reader, heap, zgc);
    else
        zgc->tables[0] = read_field(
            reader, heap + read_constant(reader, find(names, "ZHeap::_forwarding_table")),
            find(names, "ZGranuleMapForForwarding::_map"));
}

static bool is_colour(const struct zgc *zgc, uint64_t colour)
{
    return colour >> COLOUR_BITS == 0 &&
           __builtin_popcountll((colour ^ zgc->inverted) & REMAP_MASK) == 1;
}

void zgc_begin(struct hotspot *hs, addr_t collected_heap)
{
    struct zgc *zgc = hs->now.heap.zgc = ARENA_NEW(&hs->vm.arena, struct zgc);
    struct reader reader = hotspot_reader(hs);
    struct names names = {hs, 'Z'};
    zgc->generational = read_setting(hs, &reader, GENERATIONAL_ZGC);
    if (!zgc->generational && hs->layout.release >= 21)
        names.letter = 'X';
    if (zgc->generational) {
        hs->now.heap.collector = COLLECTOR_GENERATIONAL_Z;
        hs->now.heap.collector_name = "Generational ZGC";
        zgc->inverted = port_of(hs)->inverts_remap_bits ? REMAP_MASK : 0;
        zgc->good_mask = read_global(names, &reader, "_ZPointerLoadGoodMask") & REMAP_MASK;
    } else {
        zgc->good_mask = read_global(names, &reader, "_ZAddressGoodMask");
        zgc->moved_mask = read_global(names, &reader, "_ZAddressWeakBadMask");
    }
    find_tables(names, &reader,
                collected_heap + read_constant(&reader, find(names, "ZCollectedHeap::_heap")), zgc);
    zgc->readable = !reader.failed &&
                    (zgc->generational ? is_colour(zgc, zgc->good_mask) : zgc->good_mask != 0) &&
                    zgc->offset_mask < UINT64_MAX >> OLDER_COLOUR_BITS;
    /* The older collector maps the heap once for each colour; we keep to the first view. */
    addr_t base = zgc->offset_mask + 1;
    hs->now.heap.reserved = (struct range){base, base + (zgc->size ?: base)};
}

/* The collector's own hash, from which a search of a forwarding table starts. */
static uint32_t forwarding_hash(uint32_t key)
{
    key = ~key + (key << 15);
    key ^= key >> 12;
    key += key << 2;
    key ^= key >> 4;
    key *= 2057;
    return key ^ (key >> 16);
}

struct forwarding {
    addr_t entries;
    uint64_t count;
    uint64_t index; /* of the object in its old page */
    /* An entry holds that index in its high bits, and the new offset below. */
    unsigned index_shift, offset_shift;
    uint64_t empty;
};

static bool find_page_forwarding(struct reader *reader, const struct zgc *zgc, uint64_t offset,
                                 struct forwarding *forwarding)
{
    enum { RELOCATING = 1, SMALL_PAGE = 0, SMALL_SHIFT = 3, MEDIUM_SHIFT = 12, INDEX_SHIFT = 42 };
    addr_t page = read_pointer(reader, word_at(zgc->pages, (int64_t)(offset >> GRANULE_SHIFT)));
    if (!(page & RELOCATING))
        return false;
    page -= RELOCATING;
    bool small = read_field(reader, page, zgc->page_type) == SMALL_PAGE;
    addr_t table = page + read_constant(reader, zgc->page_table);
    *forwarding = (struct forwarding){.entries = read_field(reader, table, zgc->page_entries),
                                      .count = read_field(reader, table, zgc->page_entry_count),
                                      .index = (offset - read_field(reader, page, zgc->start)) >>
                                               (small ? SMALL_SHIFT : MEDIUM_SHIFT),
                                      .index_shift = INDEX_SHIFT,
                                      .empty = UINT64_MAX};
    return true;
}

static bool find_forwarding(struct reader *reader, const struct zgc *zgc,
                            enum generation generation, uint64_t offset,
                            struct forwarding *forwarding)
{
    enum { INDEX_SHIFT = 46, OFFSET_SHIFT = 1 };
    if (zgc->pages)
        return find_page_forwarding(reader, zgc, offset, forwarding);
    addr_t entry = word_at(zgc->tables[generation], (int64_t)(offset >> GRANULE_SHIFT));
    /* Until a generation first moves an object, the kernel has nothing of its map to dump. */
    const struct mapping *mapping = target_mapping_at(reader->target, entry);
    addr_t table = mapping && mapping->untouched ? 0 : read_pointer(reader, entry);
    if (!table)
        return false;
    *forwarding =
        (struct forwarding){.entries = table + read_constant(reader, zgc->forwarding_size),
                            .count = read_field(reader, table, zgc->entry_count),
                            .index = (offset - read_field(reader, table, zgc->start)) >>
                                     read_field(reader, table, zgc->shift) % 64,
                            .index_shift = INDEX_SHIFT,
                            .offset_shift = OFFSET_SHIFT};
    return true;
}

/* The object's offset in the heap now. An object that has no entry has not moved yet. */
static uint64_t forward(struct reader *reader, const struct zgc *zgc, enum generation generation,
                        uint64_t offset)
{
    struct forwarding table;
    if (!find_forwarding(reader, zgc, generation, offset, &table))
        return offset;
    uint64_t at = forwarding_hash((uint32_t)table.index);
    for (uint64_t left = min_u64(table.count, MAX_FORWARDING_ENTRIES); left; left--, at++) {
        uint64_t entry = read_u64(reader, word_at(table.entries, (int64_t)(at % table.count)));
        if (reader->failed || entry == table.empty)
            break;
        if (entry >> table.index_shift == table.index)
            return (entry & ((UINT64_C(1) << table.index_shift) - 1)) >> table.offset_shift;
    }
    return offset;
}

/* 0 to 3. Each young relocation flips its low bit, and each old one its high bit. */
static unsigned remap_index(const struct zgc *zgc, uint64_t colour)
{
    return (unsigned)__builtin_ctzll((colour ^ zgc->inverted) & REMAP_MASK) - FIRST_REMAP_BIT;
}

static uint64_t forward_by_colour(struct reader *reader, const struct zgc *zgc, uint64_t offset,
                                  uint32_t colour)
{
    enum { YOUNG_FLIPPED = 1, OLD_FLIPPED = 2 };
    unsigned flipped = remap_index(zgc, colour) ^ remap_index(zgc, zgc->good_mask);
    if (!flipped)
        return offset;
    struct forwarding unused;
    bool young = flipped == YOUNG_FLIPPED ||
                 (flipped != OLD_FLIPPED && (colour & REMEMBERED_MASK) != REMEMBERED_MASK &&
                  find_forwarding(reader, zgc, YOUNG, offset, &unused));
    return forward(reader, zgc, young ? YOUNG : OLD, offset);
}

bool zgc_resolve(struct hotspot *hs, addr_t *reference, bool plain, uint32_t colour)
{
    const struct zgc *zgc = hs->now.heap.zgc;
    struct reader reader = hotspot_reader(hs);
    if (!zgc->readable)
        return false;
    if (!zgc->generational) {
        uint64_t offset = *reference & zgc->offset_mask;
        uint64_t colours = *reference / (zgc->offset_mask + 1);
        if (!colours || colours >> OLDER_COLOUR_BITS)
            return false;
        if (*reference & zgc->moved_mask)
            offset = forward(&reader, zgc, 0, offset);
        *reference = hs->now.heap.reserved.start + offset;
        return !reader.failed;
    }

    if (!plain) {
        colour = (uint16_t)*reference;
        if (!is_colour(zgc, colour))
            return false;
        *reference >>= zgc->inverted ? COLOUR_BITS : FIRST_REMAP_BIT + 1 + remap_index(zgc, colour);
        if (*reference >> (COLOUR_BITS - FIRST_REMAP_BIT) == 0) {
            *reference = 0;
            return true;
        }
    }
    uint64_t offset = *reference & zgc->offset_mask;
    if (is_colour(zgc, colour))
        *reference += forward_by_colour(&reader, zgc, offset, colour) - offset;
    else if (forward(&reader, zgc, YOUNG, offset) != offset ||
             forward(&reader, zgc, OLD, offset) != offset)
        return false;
    return !reader.failed;
}

/* Words of a StackWatermark, which is not exported, and of its iterator. */
enum { WATERMARK_STATE = 1, WATERMARK_THREAD = 4, WATERMARK_ITERATOR = 5, WATERMARK_WORDS = 64 };
enum { ITERATOR_LAST_SP = 1 };

static addr_t find_watermark(struct hotspot *hs, addr_t thread)
{
    uint64_t size = min_u64(hs->layout.thread_size.value, UINT16_MAX);
    for (uint64_t offset = size & -(uint64_t)WORD_SIZE; offset;) {
        struct reader reader = hotspot_reader(hs);
        offset -= WORD_SIZE;
        addr_t watermark = target_preview_word(reader.target, thread + offset);
        addr_t owner = word_at(watermark, WATERMARK_THREAD);
        if (target_preview_word(reader.target, owner) == thread &&
            is_colour(hs->now.heap.zgc,
                      read_u32(&reader, word_at(watermark, WATERMARK_STATE)) >> 1) &&
            target_confirm(reader.target, thread + offset, WORD_SIZE) &&
            target_confirm(reader.target, owner, WORD_SIZE))
            return watermark;
    }
    return 0;
}

/* Passes that were cut short leave up to three older bands: (colour, sp) pairs, then a count. */
static void add_older_bands(const struct zgc *zgc, struct reader *reader, addr_t watermark,
                            struct stack_colours *colours)
{
    enum { MAX_OLDER = 3, PAIR_WORDS = 2 };
    for (int word = WATERMARK_ITERATOR + 1; word < WATERMARK_WORDS; word++) {
        addr_t pairs = word_at(watermark, word);
        if (!is_colour(zgc, target_preview_word(reader->target, pairs)) ||
            target_preview_word(reader->target, word_at(pairs, 1)) ||
            !target_confirm(reader->target, pairs, (size_t)PAIR_WORDS * WORD_SIZE))
            continue;
        int64_t newest = read_i32(reader, word_at(pairs, (int64_t)MAX_OLDER * PAIR_WORDS));
        for (; newest >= 0 && newest < MAX_OLDER; newest--)
            colours->bands[colours->count++] = (struct stack_colour){
                read_u32(reader, word_at(pairs, newest * PAIR_WORDS)),
                read_pointer(reader, word_at(pairs, newest * PAIR_WORDS + 1))};
        return;
    }
}

struct stack_colours zgc_stack_colours(struct hotspot *hs, addr_t thread)
{
    enum { DONE = 1 };
    struct stack_colours colours = {0};
    if (hs->now.heap.collector != COLLECTOR_GENERATIONAL_Z)
        return colours;
    struct reader reader = hotspot_reader(hs);
    addr_t watermark = find_watermark(hs, thread);
    uint32_t state = read_u32(&reader, word_at(watermark, WATERMARK_STATE));
    colours.bands[colours.count++].colour = state >> 1;
    if (!(state & DONE)) {
        addr_t iterator = read_pointer(&reader, word_at(watermark, WATERMARK_ITERATOR));
        colours.bands[0].last_sp = read_pointer(&reader, word_at(iterator, ITERATOR_LAST_SP));
        add_older_bands(hs->now.heap.zgc, &reader, watermark, &colours);
    }
    return reader.failed ? (struct stack_colours){0} : colours;
}

uint32_t zgc_frame_colour(const struct stack_colours *colours, addr_t sp)
{
    for (size_t i = 0; i < colours->count; i++)
        if (!colours->bands[i].last_sp || sp <= colours->bands[i].last_sp)
            return colours->bands[i].colour;
    return 0;
}

/* The entry barrier compares the thread's colour with the method's. */
uint32_t zgc_code_colour(struct hotspot *hs, addr_t entry)
{
    enum { PROLOGUE_SIZE = 96 };
    if (hs->now.heap.collector != COLLECTOR_GENERATIONAL_Z)
        return 0;
    SCRATCH_ARENA(scratch);
    const uint8_t *code = target_preview(hs->vm.target, &scratch, entry, PROLOGUE_SIZE);
    addr_t colour =
        code ? port_of(hs)->find_entry_colour(hs->vm.target, code, PROLOGUE_SIZE, entry) : 0;
    struct reader reader = hotspot_reader(hs);
    return colour ? read_u32(&reader, colour) : 0;
}
