#include "analysis/memory/glibc_arenas.h"

#include "target/reader.h"

enum {
    FAST_BINS = 10,
    BINS = 127,
    MAX_ARENAS = 1 << 14,
    MAX_HEAPS = 1 << 16,
    MAX_DATA_SIZE = 1 << 20, /* of the C library's variables */
    HEAP_SPAN = 64 << 20,    /* of any heap but the main one, and its alignment */
};

/* struct malloc_state, in bytes from its top chunk's field; and struct heap_info. */
enum {
    STATE_FAST_BINS = -FAST_BINS * WORD_SIZE,
    STATE_BINS = 2 * WORD_SIZE,
    STATE_NEXT = STATE_BINS + 2 * BINS * WORD_SIZE + 16,
    HEAP_ARENA = 0,
    HEAP_PREVIOUS = 8,
    HEAP_SIZE = 16,
};

static const struct format {
    int top, system_bytes; /* from the start of the state, and from its top */
    int mapped_bytes;      /* in struct malloc_par, from the start of the main heap */
} formats[] = {
    {96, STATE_NEXT + 24, -16}, /* since 2.27 */
    {88, STATE_NEXT + 24, -16}, /* 2.24 to 2.26 */
    {88, STATE_NEXT + 24, -24}, /* 2.23, and RHEL 7 */
    {88, STATE_NEXT + 16, -24},
};

static bool is_writable(const struct target *target, addr_t address)
{
    const struct mapping *mapping = target_mapping_at(target, address);
    return mapping && mapping->writable;
}

/*
 * A bin's two links stand where a chunk's would, and lead back to it when it is empty. The last
 * bin is never used, and a thread may be changing any other.
 */
static bool has_bins(struct target *target, addr_t top_field)
{
    struct reader reader = reader_of(target);
    size_t faults = 0;
    for (size_t i = BINS; i-- && faults < 3;) {
        addr_t links = top_field + STATE_BINS + i * 2 * WORD_SIZE, bin = links - CHUNK_HEADER;
        addr_t first = read_pointer(&reader, links);
        if (i == BINS - 1 && first != bin)
            return false;
        struct reader chunk = reader_of(target);
        faults += read_pointer(&chunk, first + CHUNK_HEADER + WORD_SIZE) != bin;
    }
    return !reader.failed && faults < 3;
}

/* The arenas, if their ring closes. */
static address_list ring_of(struct target *target, struct arena *arena, addr_t main,
                            const struct format *format)
{
    struct reader reader = reader_of(target);
    address_list ring = {0};
    for (addr_t state = main; ring.count < MAX_ARENAS && !reader.failed;) {
        addr_t sizes = state + format->top + format->system_bytes;
        uint64_t bytes = read_u64(&reader, sizes), peak = read_u64(&reader, sizes + WORD_SIZE);
        if (bytes < TARGET_PAGE_SIZE || bytes > peak + HEAP_SPAN || bytes >> 48)
            break;
        LIST_ADD(arena, &ring, state);
        state = read_pointer(&reader, state + format->top + STATE_NEXT);
        if (state == main && !reader.failed)
            return ring;
    }
    return (address_list){0};
}

static void add_heaps(struct target *target, struct arena *arena, addr_t state,
                      const struct format *format, struct glibc_malloc *found)
{
    struct reader reader = reader_of(target);
    addr_t top = read_pointer(&reader, state + format->top), heap = top - top % HEAP_SPAN;
    /* The arena follows the header of its first heap, and that heap's chunks follow the arena. */
    uint64_t header = state % HEAP_SPAN;
    addr_t state_end = state + format->top + format->system_bytes + 2 * (uint64_t)WORD_SIZE;
    for (; heap && found->heaps.count < MAX_HEAPS; top = 0) {
        uint64_t size = read_u64(&reader, heap + HEAP_SIZE);
        addr_t start =
            align_up(heap + header == state ? state_end : heap + header, CHUNK_ALIGNMENT);
        if (read_pointer(&reader, heap + HEAP_ARENA) != state || heap % HEAP_SPAN ||
            size > HEAP_SPAN || start >= heap + size)
            return;
        LIST_ADD(arena, &found->heaps,
                 (struct malloc_heap){{start, heap + size}, {heap, heap + HEAP_SPAN}, top});
        heap = read_pointer(&reader, heap + HEAP_PREVIOUS);
    }
}

/* The parameters hold the start of the main heap, and the bytes of the chunks that are mapped. */
static void read_parameters(struct target *target, const range_list *data, addr_t main_heap,
                            const struct format *format, struct glibc_malloc *found)
{
    LIST_EACH (range, data)
        for (addr_t at = range->start; at < range->end; at += WORD_SIZE) {
            struct reader reader = reader_of(target);
            if (read_pointer(&reader, at) != main_heap)
                continue;
            uint64_t bytes = read_u64(&reader, at + format->mapped_bytes);
            uint64_t peak = read_u64(&reader, at + format->mapped_bytes + WORD_SIZE);
            if (bytes > peak || (bytes | peak) % TARGET_PAGE_SIZE || reader.failed)
                continue;
            found->counts_mapped = true;
            found->mapped_bytes = bytes;
            return;
        }
}

static bool read_arenas(struct target *target, struct arena *arena, const range_list *data,
                        addr_t top_field, const struct format *format, struct glibc_malloc *found)
{
    address_list ring = ring_of(target, arena, top_field - format->top, format);
    if (!ring.count)
        return false;
    *found = (struct glibc_malloc){.arena_count = ring.count};
    struct reader reader = reader_of(target);
    addr_t top = read_pointer(&reader, top_field);
    addr_t end = top + (read_u64(&reader, top + CHUNK_SIZE_FIELD) & ~(uint64_t)CHUNK_FLAGS);
    addr_t start = end - read_u64(&reader, top_field + format->system_bytes);
    read_parameters(target, data, start, format, found);
    /* Otherwise brk has failed, and the main arena is in pieces that nothing lists. */
    if (found->counts_mapped && start <= top && top < end && is_writable(target, start) &&
        is_writable(target, end - 1))
        LIST_ADD(arena, &found->heaps,
                 (struct malloc_heap){{align_up(start, CHUNK_ALIGNMENT), end}, {start, end}, top});
    LIST_EACH (state, &ring) {
        addr_t field = *state + format->top;
        found->arena_bytes += read_u64(&reader, field + format->system_bytes);
        for (size_t i = 0; i < FAST_BINS; i++)
            LIST_ADD(arena, &found->fast_lists,
                     read_pointer(&reader, field + STATE_FAST_BINS + i * WORD_SIZE));
        if (state != ring.items)
            add_heaps(target, arena, *state, format, found);
    }
    return true;
}

bool find_glibc_malloc(struct target *target, struct native *native, struct arena *arena,
                       struct glibc_malloc *found)
{
    *found = (struct glibc_malloc){0};
    const struct module *libc = native_find_module(native, "libc.so.6", NULL)
                                    ?: native_find_module(native, "libc-2.*.so", NULL);
    range_list data = {0};
    LIST_EACH (mapping, &target_facts(target)->mappings)
        if (libc && mapping->path && mapping->writable &&
            range_holds(libc->range, mapping->range.start) &&
            mapping->range.end - mapping->range.start <= MAX_DATA_SIZE)
            LIST_ADD(arena, &data, mapping->range);
    LIST_EACH (range, &data)
        for (addr_t at = range->start; at + STATE_NEXT < range->end; at += WORD_SIZE) {
            if (!has_bins(target, at))
                continue;
            for (size_t i = 0; i < COUNT_OF(formats); i++)
                if (read_arenas(target, arena, &data, at, &formats[i], found) &&
                    found->counts_mapped)
                    return true;
            if (found->arena_count)
                return true;
        }
    return false;
}

const char *other_allocator(struct native *native)
{
    static const char *const names[] = {"*malloc*", "*musl*", "lib?san.so*", "libclang_rt.*"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct module *module = native_find_module(native, names[i], "malloc");
        if (module)
            return module->name;
    }
    return NULL;
}
