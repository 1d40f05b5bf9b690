/* Where each collector keeps its objects. */
#include "hotspot/gc/heap.h"

#include "hotspot/counters.h"
#include "hotspot/flags.h"
#include "hotspot/gc/phase.h"
#include "hotspot/gc/references.h"
#include "hotspot/stack/threads.h"

enum { MAX_BUFFER_RESERVE = 1 << 20 };

struct mapper {
    struct hotspot *hs;
    const struct layout *layout;
    struct reader reader;
    addr_t collected_heap;
    struct heap_map *map;
};

static addr_t field(struct mapper *in, addr_t record, struct vm_item item)
{
    return read_field(&in->reader, record, item);
}

static void add_space(struct mapper *in, addr_t space, struct vm_item bottom, struct vm_item top)
{
    struct range range = {field(in, space, bottom), field(in, space, top)};
    LIST_ADD(&in->hs->vm.arena, &in->map->regions, (struct heap_region){.range = range});
}

static void add_contiguous_space(struct mapper *in, addr_t owner, struct vm_item space)
{
    add_space(in, field(in, owner, space), in->layout->space_bottom, in->layout->space_top);
}

static void map_serial(struct mapper *in)
{
    const struct layout *layout = in->layout;
    addr_t young = field(in, in->collected_heap, layout->serial_young);
    add_contiguous_space(in, young, layout->serial_eden);
    add_contiguous_space(in, young, layout->serial_from);
    /* It is empty, unless a failed promotion left more than the compaction had room for. */
    add_contiguous_space(in, young, layout->serial_to);
    add_contiguous_space(in, field(in, in->collected_heap, layout->serial_old),
                         layout->serial_old_space);
}

static void map_parallel(struct mapper *in)
{
    const struct layout *layout = in->layout;
    addr_t young = read_static(&in->reader, layout->parallel_young);
    addr_t old = read_static(&in->reader, layout->parallel_old);
    const addr_t spaces[] = {
        field(in, young, layout->parallel_eden), field(in, young, layout->parallel_from),
        field(in, young, layout->parallel_to), field(in, old, layout->parallel_old_space)};
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        add_space(in, spaces[i], layout->parallel_space_bottom, layout->parallel_space_top);
}

static bool has_unloaded_classes(struct hotspot *hs)
{
    uint64_t count;
    return flag_or(hs, "ClassUnloading", true) &&
           (!read_counter(hs, "java.cls.unloadedClasses", &count) || count);
}

/*
 * Shenandoah leaves dead objects where they are, and keeps no lasting record of which they are. So
 * its regions can be walked only while every one of them still has a class, and none has a copy.
 */
static bool map_shenandoah(struct mapper *in)
{
    const struct layout *layout = in->layout;
    heap_region_list *regions = &in->map->regions;
    uint64_t count = field(in, in->collected_heap, layout->shenandoah_region_count);
    addr_t table = field(in, in->collected_heap, layout->shenandoah_regions);
    bool evacuating = false;
    if (!ALL_PRESENT(layout->shenandoah_collected, layout->shenandoah_pinned_collected,
                     layout->shenandoah_continues, layout->shenandoah_trash))
        return false;
    for (uint64_t i = 0; i < min_u64(count, MAX_HEAP_REGIONS) && !in->reader.failed; i++) {
        addr_t record = read_pointer(&in->reader, word_at(table, (int64_t)i));
        uint64_t state = field(in, record, layout->shenandoah_state);
        evacuating |= state == layout->shenandoah_collected.value ||
                      state == layout->shenandoah_pinned_collected.value;
        if (state == layout->shenandoah_continues.value && regions->count) {
            regions->items[regions->count - 1].range.end =
                field(in, record, layout->shenandoah_top);
            regions->items[regions->count - 1].one_object = true;
        } else if (state != layout->shenandoah_trash.value) {
            add_space(in, record, layout->shenandoah_bottom, layout->shenandoah_top);
        }
    }
    in->map->garbage_dangles = true;
    return !evacuating && !has_unloaded_classes(in->hs);
}

/* Each allocation buffer keeps back room for a filler, and for the compiler's prefetches. */
static uint64_t buffer_reserve(struct mapper *in)
{
    const struct heap *heap = &in->hs->now.heap;
    uint64_t filler = align_up(heap->array_length_offset + sizeof(uint32_t), WORD_SIZE);
    if (in->layout->buffer_filler_words.present || in->layout->release >= 24)
        filler = read_static(&in->reader, in->layout->buffer_filler_words) * WORD_SIZE;
    else if (in->layout->fills_with_any_object)
        filler = heap->alignment > WORD_SIZE ? 0 : 2 * WORD_SIZE;
    uint64_t prefetch = read_static(&in->reader, in->layout->buffer_prefetch_words) * WORD_SIZE;
    if (max_u64(filler, prefetch) > MAX_BUFFER_RESERVE)
        reader_fail(&in->reader, 0);
    return in->reader.failed ? 0 : align_up(max_u64(filler, prefetch), heap->alignment);
}

/* The older ZGC maps the heap once for each colour, at multiples of where the first view starts. */
static addr_t first_view(const struct heap *heap, addr_t address)
{
    addr_t base = heap->reserved.start;
    return heap->collector == COLLECTOR_Z && base ? base + address % base : address;
}

static void add_allocation_buffers(struct mapper *in)
{
    const struct layout *layout = in->layout;
    if (!ALL_PRESENT(layout->thread_buffer, layout->buffer_start, layout->buffer_top,
                     layout->buffer_end, layout->buffer_desired_size)) {
        reader_fail(&in->reader, 0);
        return;
    }
    uint64_t reserve = buffer_reserve(in);
    LIST_EACH (thread, java_threads(in->hs)) {
        struct reader reader = hotspot_reader(in->hs);
        addr_t buffer = thread->address + layout->thread_buffer.value;
        struct range unused = {read_field(&reader, buffer, layout->buffer_top),
                               read_field(&reader, buffer, layout->buffer_end) + reserve};
        addr_t start = read_field(&reader, buffer, layout->buffer_start);
        uint64_t colour = start - first_view(&in->hs->now.heap, start);
        if (unused.start && !reader.failed)
            LIST_ADD(&in->hs->vm.arena, &in->map->buffers,
                     (struct allocation_buffer){{unused.start - colour, unused.end - colour},
                                                start - colour});
    }
}

/* Whether the regions can be walked. */
static bool map_regions(struct mapper *in)
{
    switch (in->hs->now.heap.collector) {
    case COLLECTOR_SERIAL:
        map_serial(in);
        return true;
    case COLLECTOR_PARALLEL:
        map_parallel(in);
        /* Then eden is a space for each node, whose tops are not exported. */
        return !flag_or(in->hs, "UseNUMA", true);
    case COLLECTOR_EPSILON:
        add_contiguous_space(in, in->collected_heap, in->layout->epsilon_space);
        return true;
    case COLLECTOR_G1:
        return map_g1(in->hs, &in->reader, in->collected_heap, in->map);
    case COLLECTOR_SHENANDOAH:
        return map_shenandoah(in);
    default:
        return false;
    }
}

/* Metaspace may have a limit, and the part of it that classes are in always has. The fuller counts.
 */
static void read_metadata_use(struct hotspot *hs, struct heap_map *map)
{
    static const char *const spaces[][2] = {
        {"sun.gc.metaspace.used", "MaxMetaspaceSize"},
        {"sun.gc.compressedclassspace.used", "CompressedClassSpaceSize"}};
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        uint64_t used, limit = flag_or(hs, spaces[i][1], 0);
        if (!limit || limit > INT64_MAX || !read_counter(hs, spaces[i][0], &used))
            continue;
        if (!map->metadata_limit || (double)used / (double)limit >
                                        (double)map->metadata_used / (double)map->metadata_limit) {
            map->metadata_used = used;
            map->metadata_limit = limit;
        }
    }
}

/* A full collection takes G1's bitmap, so then only garbage that has its classes can be passed. */
static bool can_walk_without_marks(struct hotspot *hs, struct heap_map *map, bool in_order)
{
    /* The serial one has written over garbage's first word, where a compact header has the class.
     */
    if (hs->now.heap.collector == COLLECTOR_SERIAL && hs->now.heap.compact_headers)
        return false;
    if (hs->now.heap.collector != COLLECTOR_G1)
        return in_order;
    LIST_EACH (region, &map->regions)
        region->marked_below = 0;
    return map->regions.count && !has_unloaded_classes(hs);
}

static enum heap_condition condition_of(struct hotspot *hs, struct heap_map *map, bool in_order)
{
    const struct heap *heap = &hs->now.heap;
    if (settled_phase(hs) == PHASE_IN_PLACE)
        return HEAP_TO_BE_TRACED;
    if (settled_phase(hs) == PHASE_ADJUSTING && can_walk_without_marks(hs, map, in_order))
        return HEAP_ADJUSTING;
    return heap->compacting               ? HEAP_COMPACTING
           : heap->in_pause && !heap->zgc ? HEAP_COLLECTING
           : in_order                     ? HEAP_IN_ORDER
                                          : HEAP_TO_BE_TRACED;
}

void hotspot_map_heap(struct vm *vm, struct heap_map *map)
{
    struct hotspot *hs = hotspot_of(vm);
    const struct heap *heap = &hs->now.heap;
    if (map->is_thorough)
        settle_phase(hs);
    struct mapper in = {hs, &hs->layout, hotspot_reader(hs), 0, map};
    in.collected_heap = read_static(&in.reader, hs->layout.collected_heap);
    *map = (struct heap_map){.reserved = heap->reserved,
                             .reference_size = heap->compressed_oops ? 4 : WORD_SIZE,
                             .reference_shift = heap->compressed_oops ? heap->oop_shift : 0,
                             .reference_base = heap->compressed_oops ? heap->oop_base : 0};
    map->limit = flag_or(hs, "MaxHeapSize", 0);
    read_metadata_use(hs, map);
    bool in_order = map_regions(&in);
    /* A full collection has retired them. */
    if (settled_phase(hs) == PHASE_UNKNOWN)
        add_allocation_buffers(&in);
    if (in.reader.failed)
        map->regions.count = 0;
    map->is_being_marked = settled_phase(hs) == PHASE_IN_PLACE;
    map->condition = condition_of(hs, map, in_order && !in.reader.failed);
}
