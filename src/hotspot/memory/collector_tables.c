/*
 * Of a collector's tables, only the card table is exported. The others are mappings whose bounds
 * are kept in records that the heap's own leads to, so those are searched for pairs of bounds.
 */
#include "hotspot/memory/parts.h"

enum { ROOT_WORDS = 512, RECORD_WORDS = 64, MAX_DEPTH = 3, MAX_RECORDS = 1024 };
enum { SMALLEST_SHARE = 8 };         /* no table is larger than the heap divided by this */
enum { MARK_STACK_SIZE = 40 << 20 }; /* but for G1's mark stack, whatever the heap */

struct record {
    addr_t address;
    unsigned words, depth;
};

struct search {
    struct hotspot *hs;
    struct vm_memory *memory;
    size_t metaspace_hints;
    struct arena *scratch;
    LIST(struct record) records;
    struct map seen;
};

static void claim_card_table(struct hotspot *hs, struct vm_memory *memory, addr_t heap)
{
    const struct layout *layout = &hs->layout;
    enum collector collector = hs->now.heap.collector;
    if (hs->now.heap.zgc || collector == COLLECTOR_SHENANDOAH || collector == COLLECTOR_EPSILON)
        return;
    struct reader reader = hotspot_reader(hs);
    addr_t table = layout->barrier_card_table.present
                       ? read_field(&reader, read_static(&reader, layout->barrier_set),
                                    layout->barrier_card_table)
                       : read_field(&reader, heap, layout->heap_barrier_set);
    addr_t start = read_field(&reader, table, layout->card_table_bytes);
    uint64_t size = read_field(&reader, table, layout->card_table_size);
    if (!reader.failed)
        LIST_ADD(&hs->vm.arena, &memory->claims,
                 (struct memory_claim){{start, start + size}, PART_GC, "card table"});
}

static const struct mapping *anonymous_at(const struct search *search, addr_t address)
{
    const struct hotspot *hs = search->hs;
    const struct mapping *mapping = target_mapping_at(hs->vm.target, address);
    return mapping && !mapping->path && !mapping->executable &&
                   !range_holds(hs->now.heap.reserved, address)
               ? mapping
               : NULL;
}

static uint64_t largest_table(const struct search *search)
{
    struct range heap = search->hs->now.heap.reserved;
    return (heap.end - heap.start) / SMALLEST_SHARE;
}

static bool is_table(const struct search *search, struct range range)
{
    if (range.end <= range.start || range.end % TARGET_PAGE_SIZE ||
        range.end - range.start > largest_table(search))
        return false;
    for (addr_t at = range.start; at < range.end;) {
        const struct mapping *mapping = anonymous_at(search, at);
        if (!mapping)
            return false;
        at = mapping->range.end;
    }
    /* Metaspace keeps such bounds too. A table may share a mapping with it, but holds none whole.
     */
    for (size_t i = 0; i < search->metaspace_hints; i++) {
        struct range hint = search->memory->hints.items[i].range;
        if (range.start <= hint.start && hint.end <= range.end)
            return false;
    }
    return true;
}

static void add_record(struct search *search, struct record record)
{
    if (!record.address || search->records.count >= MAX_RECORDS ||
        map_get(&search->seen, record.address))
        return;
    map_put(search->scratch, &search->seen, record.address, search);
    LIST_ADD(search->scratch, &search->records, record);
}

static void search_record(struct search *search, struct record record)
{
    static const char name[] = "bitmaps and other tables";
    struct vm *vm = &search->hs->vm;
    addr_t words[ROOT_WORDS];
    size_t count =
        target_copy(vm->target, record.address, words, (size_t)record.words * WORD_SIZE) /
        WORD_SIZE;
    for (size_t i = 0; i + 1 < count; i++) {
        const struct mapping *mapping =
            words[i] % WORD_SIZE ? NULL : anonymous_at(search, words[i]);
        struct range bounds = {words[i], words[i + 1]};
        if (!mapping)
            continue;
        /* Shenandoah has a start and a number of words instead. */
        if (bounds.end < bounds.start && search->hs->now.heap.collector == COLLECTOR_SHENANDOAH)
            bounds.end = align_up(bounds.start + bounds.end * WORD_SIZE, TARGET_PAGE_SIZE);
        if (words[i] % TARGET_PAGE_SIZE) {
            if (mapping->writable && record.depth < MAX_DEPTH)
                add_record(search, (struct record){words[i], RECORD_WORDS, record.depth + 1});
        } else if (is_table(search, bounds)) {
            LIST_ADD(&vm->arena, &search->memory->claims,
                     (struct memory_claim){bounds, PART_GC, name});
            i++;
        } else if (mapping->writable && mapping->range.end - words[i] <=
                                            max_u64(largest_table(search), MARK_STACK_SIZE)) {
            LIST_ADD(&vm->arena, &search->memory->hints,
                     (struct memory_claim){{words[i], mapping->range.end}, PART_GC, name});
        }
    }
}

void claim_collector_tables(struct hotspot *hs, struct vm_memory *memory)
{
    static const char *const parallel_statics[] = {"_ZN17PSParallelCompact12_mark_bitmapE",
                                                   "_ZN17PSParallelCompact13_summary_dataE"};
    SCRATCH_ARENA(scratch);
    struct reader reader = hotspot_reader(hs);
    addr_t heap = read_static(&reader, hs->layout.collected_heap);
    claim_card_table(hs, memory, heap);
    /* JDK 11's ZGC has its mark stacks at a fixed place, past the three views of the heap. */
    addr_t view = hs->now.heap.reserved.start;
    if (hs->now.heap.zgc && hs->layout.release <= 12)
        LIST_ADD(&hs->vm.arena, &memory->claims,
                 (struct memory_claim){{5 * view, 6 * view}, PART_GC, "mark stacks"});
    struct search search = {hs, memory, memory->hints.count, .scratch = &scratch};
    if (hs->now.heap.collector == COLLECTOR_PARALLEL)
        for (size_t i = 0; i < COUNT_OF(parallel_statics); i++)
            add_record(&search, (struct record){
                                    module_symbol(hs->vm.native, hs->libjvm, parallel_statics[i]),
                                    RECORD_WORDS, MAX_DEPTH - 1});
    add_record(&search, (struct record){heap, ROOT_WORDS, 0});
    for (size_t i = 0; i < search.records.count; i++)
        search_record(&search, search.records.items[i]);
}
