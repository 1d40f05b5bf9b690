/*
 * Nothing that is exported tells the phase, or leads to the collector's timer. But the timer keeps
 * a record of each phase as it begins, and the one that began last is under way.
 */
#include "hotspot/gc/phase.h"

#include "base/text.h"
#include "hotspot/counters.h"
#include "target/redaction.h"

#include <ctype.h>

/* The start of a GCPhase. Each moment is in the ticks of the VM's counters, and then in JFR's. */
struct phase_record {
    addr_t name;
    uint32_t level, padding;
    uint64_t start, fast_start, end;
};

enum { PHASE_LEVEL = 1, NAME_SIZE = 64, READ_SIZE = 256 << 10 };

#define MOST_SEARCHED (UINT64_C(16) << 30)
#define LONGEST_COLLECTION (UINT64_C(3600) * 1000 * 1000 * 1000) /* in nanoseconds */

static const struct {
    const char *name;
    enum collection_phase phase;
} phases[] = {
    {"Phase 1: Mark live objects", PHASE_IN_PLACE},
    {"Phase 2: Compute new object addresses", PHASE_IN_PLACE},
    {"Phase 2: Prepare for compaction", PHASE_IN_PLACE},
    {"Phase 2: Prepare compaction", PHASE_IN_PLACE},
    {"Phase 3: Adjust pointers", PHASE_ADJUSTING},
    {"Phase 4: Move objects", PHASE_UNKNOWN},
    {"Phase 4: Compact heap", PHASE_UNKNOWN},
    /* The parallel collector's. */
    {"Marking Phase", PHASE_IN_PLACE},
    {"Summary Phase", PHASE_IN_PLACE},
    {"Forward", PHASE_IN_PLACE},
    {"Adjust Roots", PHASE_ADJUSTING},
    {"Adjust Pointers", PHASE_ADJUSTING},
    {"Compaction Phase", PHASE_UNKNOWN},
    /* JDK 8's. */
    {"phase 1", PHASE_IN_PLACE},
    {"phase 2", PHASE_IN_PLACE},
    {"phase 3", PHASE_UNKNOWN}, /* it has written over the classes of garbage */
    {"phase 4", PHASE_UNKNOWN},
    {"marking phase", PHASE_IN_PLACE},
    {"summary phase", PHASE_IN_PLACE},
    {"adjust roots", PHASE_ADJUSTING},
    {"compaction phase", PHASE_UNKNOWN},
};

static const struct cache_key settled;

struct search {
    struct hotspot *hs;
    uint8_t *buffer;
    uint64_t began; /* the collection; 0 without counters */
    addr_t latest_at;
    uint64_t latest_start;
    enum collection_phase phase;
};

static bool preview_name(struct target *target, addr_t address, char name[NAME_SIZE])
{
    for (size_t i = 0; i < NAME_SIZE; i++) {
        name[i] = (char)target_preview_word(target, address + i);
        if (!isprint((unsigned char)name[i]))
            return !name[i] && i > 1;
    }
    return false;
}

/* The remains on a stack can have a pointer where the time would be. */
static bool is_of_this_collection(const struct search *in, uint64_t start)
{
    return in->began ? start - in->began < LONGEST_COLLECTION
                     : start < LONGEST_COLLECTION || !target_mapping_at(in->hs->vm.target, start);
}

/* After one that has ended, another may be under way that is not in the table. Copies never end. */
static void consider(struct search *in, addr_t address, struct phase_record record)
{
    char name[NAME_SIZE];
    bool has_ended = record.end - record.start < LONGEST_COLLECTION;
    if (record.start < in->latest_start || (record.start == in->latest_start && !has_ended) ||
        !is_of_this_collection(in, record.start) ||
        !preview_name(in->hs->vm.target, record.name, name))
        return;
    for (size_t i = 0; i < COUNT_OF(phases); i++) {
        if (equals(name, phases[i].name)) {
            in->latest_at = address;
            in->latest_start = record.start;
            in->phase = has_ended ? PHASE_UNKNOWN : phases[i].phase;
        }
    }
}

static void search_range(struct search *in, struct range range)
{
    struct target *target = in->hs->vm.target;
    struct range libjvm = in->hs->libjvm->range;
    struct phase_record record;
    for (addr_t at = align_up(range.start, WORD_SIZE); at < range.end;) {
        size_t size = target_copy(target, at, in->buffer, READ_SIZE + sizeof record);
        size_t end = min_u64(min_u64(size, READ_SIZE), range.end - at);
        /* A redacted capture has only the parts of the record that are used. */
        if (size && size <= READ_SIZE && target_is_redacted(target)) {
            memset(in->buffer + size, 0, sizeof record);
            target_copy_scattered(target, at + size, in->buffer + size, sizeof record);
            size += sizeof record;
        }
        for (size_t offset = 0; offset < end && offset + sizeof record <= size;
             offset += WORD_SIZE) {
            memcpy(&record, in->buffer + offset, sizeof record);
            if (record.level == PHASE_LEVEL && range_holds(libjvm, record.name))
                consider(in, at + offset, record);
        }
        addr_t next = size ? at + end : max_u64(target_gap_end(target, at), at + 1);
        at = next < range.end ? align_up(next, WORD_SIZE) : range.end;
    }
}

/* False if there is too much to search. */
static bool search_c_heap(struct search *in)
{
    struct range heap = in->hs->now.heap.reserved;
    uint64_t searched = 0;
    LIST_EACH (mapping, &target_facts(in->hs->vm.target)->mappings) {
        if (!mapping->writable || mapping->executable || mapping->untouched ||
            (mapping->path && *mapping->path == '/'))
            continue;
        struct range whole = mapping->range;
        const struct range parts[] = {{whole.start, min_u64(whole.end, heap.start)},
                                      {max_u64(whole.start, heap.end), whole.end}};
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            if (parts[i].start >= parts[i].end)
                continue;
            if (parts[i].end - parts[i].start > MOST_SEARCHED - searched)
                return false;
            searched += parts[i].end - parts[i].start;
            search_range(in, parts[i]);
        }
    }
    return true;
}

static enum collection_phase find_phase(struct hotspot *hs)
{
    SCRATCH_ARENA(scratch);
    struct search in = {hs,
                        .buffer = arena_alloc(&scratch, READ_SIZE + sizeof(struct phase_record))};
    read_counter(hs, "sun.gc.collector.1.lastEntryTime", &in.began);
    if (!search_c_heap(&in) || !in.latest_at)
        return PHASE_UNKNOWN;
    /* These reads put the record into a capture, where the same search then finds it. */
    struct reader reader = hotspot_reader(hs);
    read_u32(&reader, in.latest_at + offsetof(struct phase_record, level));
    read_u64(&reader, in.latest_at + offsetof(struct phase_record, start));
    read_u64(&reader, in.latest_at + offsetof(struct phase_record, end));
    read_c_string(&reader, &scratch, read_pointer(&reader, in.latest_at));
    return reader.failed ? PHASE_UNKNOWN : in.phase;
}

void settle_phase(struct hotspot *hs)
{
    struct heap *heap = &hs->now.heap;
    bool slides = heap->collector == COLLECTOR_SERIAL || heap->collector == COLLECTOR_PARALLEL ||
                  heap->collector == COLLECTOR_G1;
    if (!heap->compacting || !slides || vm_cache(&hs->vm, &settled)->count)
        return;
    enum collection_phase phase = find_phase(hs);
    map_put(&hs->vm.arena, vm_cache(&hs->vm, &settled), 0,
            arena_copy(&hs->vm.arena, &phase, sizeof phase));
    heap->compacting = phase != PHASE_IN_PLACE;
}

enum collection_phase settled_phase(struct hotspot *hs)
{
    const enum collection_phase *phase = map_get(vm_cache(&hs->vm, &settled), 0);
    return phase ? *phase : PHASE_UNKNOWN;
}
