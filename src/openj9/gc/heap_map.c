/* Where each of OpenJ9's policies keeps its objects. */
#include "openj9/gc/heap.h"

#include "openj9/stack/threads.h"

enum { MAX_HEAP_REGIONS = 1 << 20 };

struct mapper {
    struct j9 *j9;
    const struct j9_layout *l;
    struct reader reader;
    struct heap_map *map;
    bool walkable;
};

static uint64_t word(struct mapper *in, addr_t record, uint64_t offset)
{
    if (offset == ABSENT)
        reader_fail(&in->reader, record);
    return read_u64(&in->reader, record + offset);
}

/* Returns how many records of the table the region takes. */
static uint64_t add_region(struct mapper *in, addr_t record)
{
    const struct j9_layout *l = in->l;
    uint64_t span = max_u64(word(in, record, l->region_span), 1);
    addr_t low = word(in, record, l->region_low), high = word(in, record, l->region_high);
    struct heap_region region = {.range = {low, low + span * (high - low)}};
    uint32_t type = (uint32_t)word(in, record, l->region_type);
    if (type == l->region_marked)
        region.marked_below = region.range.end;
    if (type == l->region_marked || type == l->region_ordered)
        LIST_ADD(&in->j9->vm.arena, &in->map->regions, region);
    else if (type == l->region_cells || type == l->region_bump || type == l->region_bump_marked)
        in->walkable = false;
    return span;
}

/* Balanced has a table of equal regions, and the other policies a list of a few large ones. */
static void add_regions(struct mapper *in, addr_t manager)
{
    const struct j9_layout *l = in->l;
    addr_t record = word(in, manager, l->regions_first);
    for (size_t count = 0; record && !in->reader.failed; count++) {
        add_region(in, record);
        record = word(in, record, l->region_next);
        if (count == MAX_HEAP_REGIONS)
            reader_fail(&in->reader, record);
    }
    addr_t table = word(in, manager, l->regions_table);
    uint64_t count = table ? min_u64(word(in, manager, l->regions_count), MAX_HEAP_REGIONS) : 0;
    uint64_t size = word(in, manager, l->regions_record_size);
    for (uint64_t i = 0; i < count && !in->reader.failed;)
        i += min_u64(add_region(in, table + i * size), count);
}

/* While the VM wants to see each allocation, it hides a buffer's end from the compiled code. */
static void add_allocation_buffer(struct mapper *in, addr_t thread, uint64_t next, uint64_t top,
                                  uint64_t record)
{
    struct j9 *j9 = in->j9;
    struct allocation_buffer buffer = {
        .unused = {j9_word(j9, thread, next), j9_word(j9, thread, top)}};
    if (record != ABSENT) {
        buffer.start = j9_word(j9, thread + record, in->l->buffer_start);
        buffer.unused.end =
            j9_word(j9, thread + record, in->l->buffer_real_top) ?: buffer.unused.end;
    }
    if (buffer.unused.start)
        LIST_ADD(&j9->vm.arena, &in->map->buffers, buffer);
}

/* The VM also stops the world to dump itself, and then its collector's workers are idle. */
static bool is_in_pause(struct j9 *j9, addr_t extensions)
{
    const struct j9_layout *l = &j9->layout;
    addr_t requester = j9_word(j9, extensions, l->gc_requester);
    bool collecting = false;
    LIST_EACH (thread, j9_thread_addresses(j9)) {
        /* Others may want a collection, while the thread that writes the dump holds them. */
        if (j9->vm.forked_dump && has_flag(j9_word(j9, *thread, l->thread_flags), l->thread_halted))
            continue;
        addr_t omr = j9_word(j9, *thread, l->thread_omr);
        collecting |= requester && omr == requester;
        uint64_t activity = j9_word(j9, omr, l->omr_thread_activity);
        collecting |= (activity & l->activity_kind) == l->activity_collecting &&
                      activity != l->activity_idle_worker;
    }
    return collecting && j9_word(j9, j9->java_vm, l->vm_exclusive) == l->exclusive_granted;
}

static enum heap_condition collector_condition(struct mapper *in, addr_t extensions)
{
    struct j9 *j9 = in->j9;
    const struct j9_layout *l = in->l;
    if (j9_is_compacting(j9))
        return HEAP_COMPACTING;
    addr_t scavenger = j9_word(j9, extensions, l->gc_scavenger);
    /* A scavenge that runs beside the program has phases, of which the first is idle. */
    if ((uint32_t)j9_word(j9, scavenger, l->scavenger_phase) || is_in_pause(j9, extensions))
        return HEAP_COLLECTING;
    return in->walkable && !in->reader.failed ? HEAP_IN_ORDER : HEAP_TO_BE_TRACED;
}

void j9_map_heap(struct vm *vm, struct heap_map *map)
{
    struct j9 *j9 = j9_of(vm);
    const struct j9_layout *l = &j9->layout;
    const struct j9_heap *heap = &j9->now.heap;
    /* A sweep leaves a dead object in place unless the space that it would free is worth having. */
    *map = (struct heap_map){.reserved = heap->range,
                             .garbage_dangles = true,
                             .limit = heap->range.end - heap->range.start,
                             .reference_size = heap->reference_size,
                             .reference_shift = heap->shift};
    struct mapper in = {j9, l, j9_reader(j9), map,
                        .walkable = heap->range.end && l->region_ordered != ABSENT};
    addr_t extensions = j9_word(j9, j9_word(j9, j9->java_vm, l->vm_omr), l->omr_gc);
    add_regions(&in, word(&in, extensions, l->gc_regions));
    if (in.reader.failed || !in.walkable)
        map->regions.count = 0;
    addr_t marks = j9_word(j9, extensions, l->gc_marks);
    map->marks =
        (struct mark_bitmap){j9_word(j9, marks, l->marks_bits), j9_word(j9, marks, l->marks_base),
                             j9_word(j9, marks, l->marks_shift) % 32};
    LIST_EACH (thread, j9_thread_addresses(j9)) {
        add_allocation_buffer(&in, *thread, l->thread_next_object, l->thread_buffer_top,
                              l->thread_buffer);
        add_allocation_buffer(&in, *thread, l->thread_next_raw_object, l->thread_raw_buffer_top,
                              l->thread_raw_buffer);
    }
    map->condition = collector_condition(&in, extensions);
}
