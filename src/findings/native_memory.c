/*
 * Memory outside the heap that dwarfs it. Buffers and caches are often meant to, so most of this is
 * notes. Walking malloc and the heap takes time, so cheap bounds come first.
 */
#include "analysis/memory/memory_use.h"
#include "base/text.h"
#include "findings/detector.h"
#include "findings/leaks.h"

#define MB "%" PRIu64 " MB"
/* Larger ones are a sanitizer's shadow memory. */
#define LARGEST_COUNTED_MAPPING (UINT64_C(1) << 37)

enum {
    MEGABYTE = 1 << 20,
    NOTED_BYTES = 96 * MEGABYTE,
    NOTED_MAPPED_BYTES = 384 * MEGABYTE, /* this has metaspace in it, and much that is untouched */
    TIMES_THE_HEAP = 2,
    TABLES_SHARE = 16, /* a collector's tables take less than the largest heap divided by this */
    /* `why` walks no more than this. */
    QUICK_HEAP_BYTES = 64 * MEGABYTE,
    QUICK_BLOCKS = 500 * 1000,
    SHOWN_OWNERS = 3,
    SHOWN_LIBRARIES = 8,
    TELLING_PERCENT = 10,
    TELLING_BLOCKS = 200, /* a library that works as it should has a few too */
};

static const char id[] = "native-memory";

static uint64_t megabytes(uint64_t bytes)
{
    return (bytes + MEGABYTE / 2) / MEGABYTE;
}

struct bounds {
    uint64_t heap;   /* that is mapped, and writable */
    uint64_t others; /* anonymous and writable, less stacks and room for the collector's tables */
};

static struct bounds bounds_of_mappings(struct inquiry *inquiry)
{
    struct vm *vm = inquiry->vm;
    const struct target_facts *facts = target_facts(vm->target);
    uint64_t heap = 0, reserved = 0, others = 0, stacks = 0;
    LIST_EACH (mapping, &facts->mappings) {
        uint64_t size = bytes_in(mapping->range);
        if (vm->ops->objects.in_heap(vm, mapping->range.start)) {
            heap += mapping->writable ? size : 0;
            reserved += size;
        } else if (mapping->writable && !mapping->path && !mapping->executable &&
                   size < LARGEST_COUNTED_MAPPING) {
            others += size;
        }
    }
    LIST_EACH (thread, &facts->threads)
        stacks += bytes_in(stack_of_thread(vm->target, thread));
    uint64_t tables = (inquiry->counters.heap_limit ?: reserved) / TABLES_SHARE;
    return (struct bounds){heap, others - min_u64(stacks + tables, others)};
}

/* The counters are those of the last collection, so the regions are asked. */
static uint64_t heap_in_use(struct inquiry *inquiry, uint64_t mapped)
{
    struct heap_map map = {0};
    inquiry->vm->ops->heap.map_heap(inquiry->vm, &map);
    uint64_t bytes = 0;
    LIST_EACH (region, &map.regions)
        bytes += bytes_in(region->range);
    return bytes ? min_u64(bytes, mapped) : inquiry->counters.heap_used ?: mapped;
}

static bool stands_out(uint64_t bytes, uint64_t heap)
{
    return bytes >= NOTED_BYTES && bytes / TIMES_THE_HEAP >= heap;
}

static void suggest_memory(struct inquiry *inquiry, struct finding *finding)
{
    if (!inquiry->only_area)
        add_next(inquiry, finding, "memory", "");
}

static void add_sizes(struct inquiry *inquiry, struct finding *finding,
                      const struct memory_use *use)
{
    const char *in_malloc = arena_format(&inquiry->vm->arena, MB " in malloc and ",
                                         megabytes(resident_of_kind(use, PART_MALLOC)));
    add_evidence(inquiry, finding, "%s" MB " are resident, with %s" MB " in the Java heap",
                 use->basis == RESIDENCY_EXACT ? "" : "at least ", megabytes(use->resident_bytes),
                 use->walked ? in_malloc : "", megabytes(resident_of_kind(use, PART_JAVA_HEAP)));
}

static bool report_abandoned(struct inquiry *inquiry, const struct memory_use *use)
{
    const struct owner *worst = NULL;
    LIST_EACH (owner, &use->owners)
        if (!worst || owner->abandoned_bytes > worst->abandoned_bytes)
            worst = owner;
    if (!worst || worst->abandoned_bytes < NOTED_BYTES)
        return false;
    struct finding *finding = add_finding(
        inquiry, id, PROBLEM, true,
        "%" PRIu64 " instances of %s were dropped without end(), and hold " MB " of native memory",
        worst->abandoned_count, worst->class->name, megabytes(worst->abandoned_bytes));
    add_sizes(inquiry, finding, use);
    add_evidence(inquiry, finding,
                 "only a garbage collection frees it now, and native memory never causes one; "
                 "call end(), or close the stream that made each");
    add_next(inquiry, finding, inquiry->only_area ? "histo" : "memory",
             inquiry->only_area ? "--match java.util.zip" : "");
    return true;
}

static void add_suspects(struct inquiry *inquiry, struct finding *finding,
                         const struct memory_use *use)
{
    const struct suspect *first = use->suspects.items;
    if (!use->suspects.count)
        return;
    uint64_t percent = min_u64(100 * first->blocks / max_u64(use->unowned_count, 1), 100);
    if (first->blocks >= TELLING_BLOCKS && percent >= TELLING_PERCENT) {
        add_evidence(inquiry, finding,
                     "about %" PRIu64 "%% of the blocks with no Java owner point into %s: look for "
                     "what is opened through that library and never closed",
                     percent, first->module->name);
        return;
    }
    struct text names = {.arena = &inquiry->vm->arena};
    for (size_t i = 0; i < min_u64(use->suspects.count, SHOWN_LIBRARIES); i++)
        text_format(&names, "%s%s", i ? ", " : "", first[i].module->name);
    add_evidence(
        inquiry, finding,
        "the blocks do not say whose they are; besides the JVM, these may have taken them: %s%s",
        text_string(&names), use->suspects.count > SHOWN_LIBRARIES ? ", and more" : "");
}

static void report_malloc(struct inquiry *inquiry, const struct memory_use *use)
{
    const struct malloc_totals *totals = &use->totals;
    const struct owner *first = use->owners.count ? use->owners.items : NULL;
    struct finding *finding;
    if (totals->free_resident_bytes > totals->in_use_resident_bytes)
        finding = add_finding(inquiry, id, NOTE, true,
                              "malloc keeps " MB " resident that have been freed; "
                              "malloc_trim gives back only whole pages of it",
                              megabytes(totals->free_resident_bytes));
    else if (first && first->bytes > totals->in_use_bytes / 2)
        finding = add_finding(inquiry, id, NOTE, true, MB " of native memory belong to %s",
                              megabytes(first->bytes), first->class->name);
    else
        finding = add_finding(inquiry, id, NOTE, true,
                              MB " from malloc are in use, and " MB " of that have no Java owner",
                              megabytes(totals->in_use_bytes), megabytes(use->unowned_bytes));
    add_sizes(inquiry, finding, use);
    for (size_t i = 0; i < min_u64(use->owners.count, SHOWN_OWNERS); i++) {
        const struct owner *owner = &use->owners.items[i];
        if (owner->bytes >= totals->in_use_bytes / 10)
            add_evidence(inquiry, finding,
                         "%s: %" PRIu64 " hold " MB ", of which " MB " are resident",
                         owner->class->name, owner->count, megabytes(owner->bytes),
                         megabytes(owner->resident_bytes));
    }
    const struct block_size *size = use->unowned.count ? use->unowned.items : NULL;
    if (size && size->size * size->count >= totals->in_use_bytes / 10)
        add_evidence(inquiry, finding, "%" PRIu64 " blocks of %" PRIu64 " bytes have no Java owner",
                     size->count, size->size);
    if (totals->free_resident_bytes <= totals->in_use_resident_bytes &&
        use->unowned_bytes > totals->in_use_bytes / 2)
        add_suspects(inquiry, finding, use);
    suggest_memory(inquiry, finding);
}

static void judge(struct inquiry *inquiry, const struct memory_use *use, uint64_t heap)
{
    if (report_abandoned(inquiry, use))
        return;
    if (use->walked && stands_out(resident_of_kind(use, PART_MALLOC), heap))
        report_malloc(inquiry, use);
    uint64_t unknown = resident_of_kind(use, PART_UNKNOWN);
    if (!stands_out(unknown, heap))
        return;
    struct finding *finding =
        add_finding(inquiry, id, NOTE, true,
                    MB " are resident in mappings that are neither the JVM's nor glibc's malloc's",
                    megabytes(unknown));
    add_sizes(inquiry, finding, use);
    if (use->other_allocator)
        add_evidence(inquiry, finding, "%s has a malloc of its own", use->other_allocator);
    suggest_memory(inquiry, finding);
}

static void report_bound(struct inquiry *inquiry, uint64_t bytes, uint64_t heap, bool of_malloc)
{
    struct finding *finding =
        add_finding(inquiry, id, NOTE, false,
                    of_malloc ? "malloc has taken " MB ", beside " MB " in the Java heap"
                              : "Native code may hold about " MB ", beside " MB " in the Java heap",
                    megabytes(bytes), megabytes(heap));
    if (target_facts(inquiry->vm->target)->capture) {
        add_evidence(inquiry, finding,
                     "that much is mapped; a capture does not tell how much is resident, or whose "
                     "it is, so run `memory` on the process or a core");
        return;
    }
    add_evidence(inquiry, finding,
                 "how much of that is resident, and whose it is, takes longer to tell");
    suggest_memory(inquiry, finding);
}

/* Without a walk, a few sums decide whether there is anything to look at. */
static void glance(struct inquiry *inquiry, struct bounds mapped)
{
    struct vm *vm = inquiry->vm;
    struct glibc_malloc records;
    bool is_glibc = find_glibc_malloc(vm->target, vm->native, &vm->arena, &records);
    uint64_t taken = records.arena_bytes + records.mapped_bytes;
    uint64_t others = is_glibc && mapped.others < NOTED_MAPPED_BYTES ? 0 : mapped.others;
    if (max_u64(taken, others) < NOTED_BYTES)
        return;
    uint64_t heap = heap_in_use(inquiry, mapped.heap);
    if (!stands_out(max_u64(taken, others), heap))
        return;
    const struct memory_use *use =
        heap <= QUICK_HEAP_BYTES ? glance_at_memory_use(vm, QUICK_BLOCKS) : NULL;
    if (use)
        judge(inquiry, use, heap);
    else if (stands_out(taken, heap))
        report_bound(inquiry, taken, heap, true);
    else if (others >= NOTED_MAPPED_BYTES)
        report_bound(inquiry, others, heap, false);
}

const char *detect_native_memory(struct inquiry *inquiry)
{
    struct vm *vm = inquiry->vm;
    if (vm->starting)
        return NULL;
    struct bounds mapped = bounds_of_mappings(inquiry);
    if (target_facts(vm->target)->capture) {
        if (mapped.others >= NOTED_MAPPED_BYTES && stands_out(mapped.others, mapped.heap))
            report_bound(inquiry, mapped.others, mapped.heap, false);
    } else if (inquiry->only_area) {
        struct error error;
        const struct memory_use *use = read_memory_use(vm, (struct progress_sink){0}, &error);
        if (!use)
            return arena_string(&vm->arena, error.message);
        judge(inquiry, use, heap_in_use(inquiry, mapped.heap));
        note_repeated_classes(inquiry);
    } else {
        glance(inquiry, mapped);
    }
    return NULL;
}
