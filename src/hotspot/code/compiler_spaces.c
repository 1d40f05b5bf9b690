/* How much of each code heap is in use, as `jcmd Compiler.codecache` counts it. */
#include "hotspot/code/compiler.h"

#include "base/text.h"

enum { FREE_SEGMENT = 0xff, MAX_HEAP_SIZE = INT64_C(1) << 32, MAX_RECORD_SIZE = 1024 };

/* Whether the segments below `top` have been handed out, and the next has not. */
static bool is_top(struct reader *reader, const struct code_heap *heap, uint64_t top)
{
    uint64_t committed = (heap->range.end - heap->range.start) >> heap->segment_shift;
    if (top > committed)
        return false;
    return top == committed || read_u8(reader, heap->segment_map + top) == FREE_SEGMENT;
}

/* All that was handed out, less the free list, which is in the order of addresses. */
static int64_t used_bytes(struct hotspot *hs, const struct code_heap *heap)
{
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    uint64_t segments = read_field(&reader, heap->address, layout->compiler.heap_top_segment);
    if (!is_top(&reader, heap, segments))
        return NOT_RECORDED;
    addr_t floor = heap->range.start;
    for (addr_t block = read_field(&reader, heap->address, layout->compiler.heap_free_list); block;
         block = read_field(&reader, block, layout->compiler.free_block_next)) {
        uint32_t length = (uint32_t)read_field(&reader, block, layout->block_length);
        if (block < floor || block >= heap->range.end || !length || length > segments)
            return NOT_RECORDED;
        segments -= length;
        floor = block + ((uint64_t)length << heap->segment_shift);
    }
    return reader.failed ? NOT_RECORDED : (int64_t)(segments << heap->segment_shift);
}

/* The statistics lie around the heap's name, which the tables do not place. JDK 8 has neither. */
static void read_statistics(struct hotspot *hs, const struct code_heap *heap,
                            struct code_space *space)
{
    const struct layout *layout = &hs->layout;
    uint64_t size = min_u64(layout->code_heap_size.value, MAX_RECORD_SIZE);
    for (uint64_t offset = layout->compiler.heap_free_list.value; offset < size;
         offset += WORD_SIZE) {
        struct reader reader = hotspot_reader(hs);
        addr_t at = heap->address + offset;
        const char *name = read_c_string(&reader, &hs->vm.arena, read_pointer(&reader, at));
        if (!starts_with(name, "CodeHeap") && !equals(name, "CodeCache"))
            continue;
        space->name = name;
        uint64_t peak = read_u64(&reader, at + (addr_t)HEAP_PEAK);
        uint32_t blobs = read_u32(&reader, at + HEAP_BLOBS);
        uint32_t methods = read_u32(&reader, at + HEAP_METHODS);
        uint32_t times_full = read_u32(&reader, at + HEAP_TIMES_FULL);
        if (!reader.failed && peak <= (uint64_t)space->committed && methods <= blobs &&
            blobs <= peak >> heap->segment_shift) {
            space->peak = (int64_t)peak;
            space->blobs = blobs;
            space->methods = methods;
            space->times_full = times_full;
        }
        return;
    }
}

static void add_space(struct hotspot *hs, const struct code_heap *heap,
                      struct compiler_state *state)
{
    const struct layout *layout = &hs->layout;
    struct reader reader = hotspot_reader(hs);
    addr_t memory = heap->address + layout->code_heap_memory.value;
    struct range reserved = {read_field(&reader, memory, layout->space_reserved_low),
                             read_field(&reader, memory, layout->space_reserved_high)};
    if (reader.failed || reserved.end - reserved.start > MAX_HEAP_SIZE ||
        heap->range.start != reserved.start || heap->range.end < reserved.start ||
        heap->range.end > reserved.end) {
        warn_partial(hs->vm.warnings, "the bounds of a part of the code cache cannot be read");
        return;
    }
    struct code_space space = {.name = "CodeCache",
                               .range = reserved,
                               .committed = (int64_t)(heap->range.end - heap->range.start),
                               .used = used_bytes(hs, heap),
                               .peak = NOT_RECORDED,
                               .blobs = NOT_RECORDED,
                               .methods = NOT_RECORDED,
                               .times_full = NOT_RECORDED};
    read_statistics(hs, heap, &space);
    if (space.used == NOT_RECORDED)
        warn_partial(hs->vm.warnings, "the use of %s cannot be read", space.name);
    LIST_ADD(&hs->vm.arena, &state->spaces, space);
}

void add_code_spaces(struct hotspot *hs, struct compiler_state *state)
{
    LIST_EACH (heap, &hs->now.code_heaps)
        add_space(hs, heap, state);
    if (!hs->now.code_heaps.count && !hs->vm.starting)
        warn_partial(hs->vm.warnings, "the code cache cannot be found");
}
