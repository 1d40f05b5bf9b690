/* smaps says how much of each mapping is resident, and pagemap which of its pages those are. */
#include "base/host.h"
#include "base/procfs.h"
#include "base/text.h"
#include "target/residency.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_EXCLUSIVE (UINT64_C(1) << 56)
/* Larger ones are a sanitizer's shadow memory, whose page table would take minutes to read. */
#define MAX_SEARCHED_SIZE (UINT64_C(1) << 40)

enum { PAGEMAP_BATCH = 4096, KILOBYTE = 1024 };

struct search {
    struct arena *arena;
    struct residency *residency;
    int pagemap;
};

/* Adds the pages that have all of `bits`, until `wanted` bytes are found. Gives how many were. */
static uint64_t add_pages(struct search *search, struct range range, uint64_t bits, uint64_t wanted)
{
    uint64_t entries[PAGEMAP_BATCH], page_size = host_page_size(), found = 0;
    for (addr_t at = range.start; at < range.end && found < wanted;) {
        size_t count = min_u64((range.end - at) / page_size, PAGEMAP_BATCH);
        size_t size = count * sizeof *entries;
        if (!count || pread(search->pagemap, entries, size,
                            (off_t)(at / page_size * sizeof *entries)) != (ssize_t)size)
            break;
        for (size_t i = 0; i < count && found < wanted; i++, at += page_size)
            if ((entries[i] & bits) == bits) {
                residency_add(search->residency, search->arena, (struct range){at, at + page_size});
                found += page_size;
            }
    }
    return found;
}

static void add_mapping(struct search *search, struct range range, uint64_t resident, bool is_file)
{
    struct residency *residency = search->residency;
    if (resident >= bytes_in(range) || bytes_in(range) > MAX_SEARCHED_SIZE) {
        residency_add(
            residency, search->arena,
            (struct range){range.start, range.start + min_u64(resident, bytes_in(range))});
        return;
    }
    /* A page that has only been read is present, as the zero page, which is not exclusive. */
    size_t count = residency->runs.count;
    struct resident_run last = count ? residency->runs.items[count - 1] : (struct resident_run){0};
    if (!is_file && add_pages(search, range, PAGE_PRESENT | PAGE_EXCLUSIVE, resident) == resident)
        return;
    /* Nor is one that is shared with a forked child. */
    residency->runs.count = count;
    if (count)
        residency->runs.items[count - 1] = last;
    add_pages(search, range, PAGE_PRESENT, resident);
}

static uint64_t kilobytes_after(const char *line, const char *key)
{
    return starts_with(line, key) ? strtoull(line + strlen(key), NULL, 10) * KILOBYTE : 0;
}

bool process_residency(const struct target *target, struct arena *arena,
                       struct residency *residency, struct error *error)
{
    SCRATCH_ARENA(scratch);
    const struct target_facts *facts = target_facts(target);
    int tid = proc_living_thread(facts->pid);
    char *text = proc_read(&scratch, tid, "smaps", NULL);
    const char *path = arena_format(&scratch, "/proc/%d/pagemap", tid);
    struct search search = {arena, residency, text ? open(path, O_RDONLY | O_CLOEXEC) : -1};
    if (search.pagemap < 0)
        return fail(error, ERROR_SYSTEM,
                    "cannot read the smaps and pagemap of %s: %s; have the kernel write a core, "
                    "and open that",
                    facts->name, strerror(errno));
    ON_OUT_OF_MEMORY(close_descriptor, &search.pagemap);
    residency->basis = RESIDENCY_EXACT;
    struct range range = {0};
    bool is_file = false;
    for (char *line; (line = strsep(&text, "\n"));) {
        char *rest;
        addr_t start = strtoull(line, &rest, 16);
        if (*rest == '-') {
            range = (struct range){start, strtoull(rest + 1, NULL, 16)};
            is_file = strchr(rest, '/');
        }
        /* Pages of hugetlbfs are left out of Rss. */
        uint64_t resident = kilobytes_after(line, "Rss:") +
                            kilobytes_after(line, "Shared_Hugetlb:") +
                            kilobytes_after(line, "Private_Hugetlb:");
        if (resident)
            add_mapping(&search, range, resident, is_file);
        residency->swapped_bytes += kilobytes_after(line, "Swap:");
    }
    close_descriptor(&search.pagemap);
    return true;
}
