/*
 * Native Memory Tracking is not in the tables. Its sums are arrays by category that libjvm's
 * symbols name, and whose sizes give the formats: those differ even between updates of a release.
 */
#include "base/text.h"
#include "hotspot/flags.h"
#include "hotspot/memory/parts.h"

enum { BLOCK_HEADER = 16, MAX_CATEGORIES = 64 };
/* In words. A category has two counters, for blocks and for arenas, and each a count and a size. */
enum { COUNTER_SIZE = 1, SHORTEST_COUNTER = 2, MAPPED_RESERVED = 0, MAPPED_COMMITTED = 1 };

struct array {
    addr_t start;
    uint64_t words;
};

static struct array array_named(struct hotspot *hs, const char *symbol)
{
    addr_t start = module_symbol(hs->vm.native, hs->libjvm, symbol);
    struct native_symbol found;
    if (!start || !native_symbol_at(hs->vm.native, start, &found) || found.range.start != start)
        return (struct array){0};
    return (struct array){start, (found.range.end - start) / WORD_SIZE};
}

static uint64_t word_of(struct reader *reader, struct array array, uint64_t index)
{
    return read_u64(reader, word_at(array.start, (int64_t)index));
}

static bool read_categories(struct hotspot *hs, tracked_list *tracked)
{
    /* Later releases keep a pair of names: the constant's, and the one to print. */
    struct array names = array_named(hs, "_ZN7NMTUtil8_stringsE");
    uint64_t name_words = names.start ? 2 : 1;
    if (!names.start)
        names = array_named(hs, "_ZN7NMTUtil18_memory_type_namesE");
    struct array blocks = array_named(hs, "_ZN19MallocMemorySummary9_snapshotE");
    struct array mapped = array_named(hs, "_ZN20VirtualMemorySummary9_snapshotE");
    uint64_t count = names.words / name_words;
    if (!count || count > MAX_CATEGORIES)
        return false;
    uint64_t counter_words = blocks.words / count / 2, mapped_words = mapped.words / count;
    if (counter_words < SHORTEST_COUNTER || mapped_words <= MAPPED_COMMITTED)
        return false;

    struct reader reader = hotspot_reader(hs);
    uint64_t in_arenas = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t arenas = word_of(&reader, blocks, (2 * i + 1) * counter_words + COUNTER_SIZE);
        addr_t name = word_of(&reader, names, (i + 1) * name_words - 1);
        struct tracked_memory line = {
            .name = read_c_string(&reader, &hs->vm.arena, name),
            .is_split = true,
            .malloc_bytes = word_of(&reader, blocks, 2 * i * counter_words + COUNTER_SIZE) + arenas,
            .mapped_bytes = word_of(&reader, mapped, i * mapped_words + MAPPED_COMMITTED),
            .reserved_bytes = word_of(&reader, mapped, i * mapped_words + MAPPED_RESERVED)};
        in_arenas += arenas;
        LIST_ADD(&hs->vm.arena, tracked, line);
    }
    LIST_EACH (line, tracked) {
        /* The arenas' chunks are counted there too. */
        if (equals(line->name, "Arena Chunk"))
            line->malloc_bytes -= min_u64(in_arenas, line->malloc_bytes);
        line->bytes = line->malloc_bytes + line->mapped_bytes;
    }
    return !reader.failed && equals(tracked->items[0].name, "Java Heap");
}

void read_tracking(struct hotspot *hs, struct vm_memory *memory)
{
    const char *level = flag_text(hs, "NativeMemoryTracking");
    if (!strstr(level, "summary") && !strstr(level, "detail"))
        return;
    memory->block_header = BLOCK_HEADER;
    if (read_categories(hs, &memory->tracked))
        return;
    memory->tracked.count = 0;
    memory->untracked_because = "Native Memory Tracking is on, but its figures cannot be found "
                                "without libjvm's symbols; install the JDK's debug symbols";
}
