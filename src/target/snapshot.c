/*
 * A copy of a paused process's memory, which then stands in for the process. As in a core, pages
 * that were never touched are left out: anonymous ones are zero, and a file's are in the file.
 */
#include "base/host.h"
#include "target/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE_IN_MEMORY_OR_SWAP (UINT64_C(3) << 62)
/* Larger ones are a sanitizer's shadow memory, whose page table would take minutes to read. */
#define MAX_MAPPING_SIZE (UINT64_C(1) << 40)

enum { PAGEMAP_BATCH = 4096, MEGABYTE = 1 << 20 };

struct snapshot {
    const struct target_backend *live;
    struct arena arena;
    LIST(struct window) runs; /* by address; `bytes` is NULL in a run of zeros */
    uint8_t *bytes;
    uint64_t size;
};

static const uint8_t zero_page[TARGET_PAGE_SIZE];
/* Marks a run that is still to be copied. */
static const uint8_t wanted;

static void add_run(struct snapshot *snapshot, addr_t start, uint64_t size, const uint8_t *kind,
                    bool continues_mapping)
{
    struct window *last = continues_mapping && snapshot->runs.count
                              ? &snapshot->runs.items[snapshot->runs.count - 1]
                              : NULL;
    if (last && last->bytes == kind && last->start + last->size == start)
        last->size += size;
    else
        LIST_ADD(&snapshot->arena, &snapshot->runs, (struct window){start, size, kind});
    snapshot->size += kind ? size : 0;
}

static bool plan_touched_pages(struct snapshot *snapshot, const struct mapping *mapping,
                               int pagemap)
{
    uint64_t entries[PAGEMAP_BATCH], page_size = host_page_size();
    for (addr_t address = mapping->range.start; address < mapping->range.end;) {
        size_t count = min_u64((mapping->range.end - address) / page_size, PAGEMAP_BATCH);
        size_t size = count * sizeof *entries;
        if (pread(pagemap, entries, size, address / page_size * sizeof *entries) != (ssize_t)size)
            return false;
        for (size_t i = 0; i < count; i++, address += page_size) {
            bool touched = entries[i] & PAGE_IN_MEMORY_OR_SWAP;
            if (touched || !mapping->path)
                add_run(snapshot, address, page_size, touched ? &wanted : NULL,
                        address != mapping->range.start);
        }
    }
    return true;
}

static bool plan_mapping(struct target *target, struct snapshot *snapshot,
                         const struct mapping *mapping, int pagemap)
{
    uint64_t size = mapping->range.end - mapping->range.start;
    uint8_t byte;
    if (!mapping->readable || !target_copy(target, mapping->range.start, &byte, 1))
        return true;
    if (size > MAX_MAPPING_SIZE)
        warn(target->facts.warnings, "the snapshot leaves out a mapping of more than a terabyte");
    /* Such a file may change after the snapshot, also in pages that are not mapped in yet. */
    else if (mapping->path && (mapping->writable || mapping->deleted || mapping->path[0] != '/'))
        add_run(snapshot, mapping->range.start, size, &wanted, false);
    else
        return plan_touched_pages(snapshot, mapping, pagemap);
    return true;
}

static bool plan(struct target *target, struct snapshot *snapshot, struct error *error)
{
    const char *path =
        arena_format(&snapshot->arena, "/proc/%d/pagemap", target->facts.threads.items[0].tid);
    int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    ON_OUT_OF_MEMORY(close_descriptor, &pagemap);
    bool planned = pagemap >= 0;
    LIST_EACH (mapping, &target->facts.mappings)
        planned = planned && plan_mapping(target, snapshot, mapping, pagemap);
    if (!planned)
        fail(error, ERROR_SYSTEM, "cannot read %s: %s; take a core with gcore, and open that", path,
             strerror(errno));
    close_descriptor(&pagemap);
    return planned;
}

static bool fill(struct target *target, struct snapshot *snapshot, uint64_t limit,
                 struct error *error)
{
    void *bytes = snapshot->size > limit ? MAP_FAILED
                                         : mmap(NULL, snapshot->size, PROT_READ | PROT_WRITE,
                                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return fail(error, ERROR_SYSTEM,
                    "a snapshot of %s needs %" PRIu64 " MB of memory, with a limit of %" PRIu64
                    " MB; raise the limit, or take a core with gcore and open that",
                    target->facts.name, snapshot->size / MEGABYTE + 1, limit / MEGABYTE);
    /* Page faults would be most of the pause. */
    madvise(bytes, snapshot->size, MADV_HUGEPAGE);
    uint8_t *next = snapshot->bytes = bytes;
    LIST_EACH (run, &snapshot->runs) {
        if (!run->bytes)
            continue;
        run->bytes = next;
        run->size = target_copy(target, run->start, next, run->size);
        next += run->size;
    }
    return true;
}

static int compare_to_run(const void *key, const void *item)
{
    addr_t address = *(const addr_t *)key;
    const struct window *run = item;
    return address < run->start ? -1 : address - run->start >= run->size;
}

static bool held_window(const struct target *target, addr_t address, struct window *window)
{
    const struct snapshot *snapshot = target->snapshot;
    const struct window *run =
        bsearch(&address, snapshot->runs.items, snapshot->runs.count, sizeof *run, compare_to_run);
    if (run && run->bytes)
        *window = *run;
    else if (run)
        *window =
            (struct window){address - address % TARGET_PAGE_SIZE, TARGET_PAGE_SIZE, zero_page};
    return run;
}

static size_t snapshot_copy(const struct target *target, addr_t address, void *buffer, size_t size)
{
    return copy_from_windows(target, held_window, address, buffer, size);
}

static bool snapshot_window(struct target *target, addr_t address, struct window *window)
{
    if (held_window(target, address, window))
        return true;
    const struct mapping *mapping = target_mapping_at(target, address);
    const struct local_file *file = mapping && mapping->readable && !mapping->writable
                                        ? target_mapped_file(target, mapping)
                                        : NULL;
    if (!file)
        return false;
    addr_t page = address - address % TARGET_PAGE_SIZE;
    uint64_t offset = mapping->file_offset + (page - mapping->range.start);
    if (offset >= file->size)
        return false;
    *window =
        (struct window){page, min_u64(TARGET_PAGE_SIZE, file->size - offset), file->bytes + offset};
    return window_holds(window, address, 1);
}

static void free_snapshot(struct snapshot *snapshot)
{
    if (snapshot->bytes)
        munmap(snapshot->bytes, snapshot->size);
    struct arena arena = snapshot->arena;
    arena_clear(&arena);
}

static void return_to_live(struct target *target)
{
    target->backend = target->snapshot->live;
    free_snapshot(target->snapshot);
    target->snapshot = NULL;
}

static bool snapshot_pause(struct target *target, int must_stop, struct error *error)
{
    return_to_live(target);
    return target_pause(target, must_stop, error);
}

static void snapshot_close(struct target *target)
{
    return_to_live(target);
    target->backend->close(target);
}

bool target_snapshot(struct target *target, uint64_t limit, struct error *error)
{
    static const struct target_backend backend = {.copy = snapshot_copy,
                                                  .window_at = snapshot_window,
                                                  .pause = snapshot_pause,
                                                  .close = snapshot_close};
    struct arena arena = {0};
    struct snapshot *snapshot = ARENA_NEW(&arena, struct snapshot);
    *snapshot = (struct snapshot){.live = target->backend, .arena = arena};
    ON_OUT_OF_MEMORY(free_snapshot, snapshot);
    bool taken = plan(target, snapshot, error) && fill(target, snapshot, limit, error);
    taken &= target_check_alive(target, error);
    target_resume(target);
    if (!taken) {
        free_snapshot(snapshot);
        return false;
    }
    /* Now, since the way to a process's files goes when it exits. */
    LIST_EACH (mapping, &target->facts.mappings)
        if (mapping->readable && !mapping->writable && !mapping->deleted)
            target_mapped_file(target, mapping);
    page_cache_clear(target);
    target->snapshot = snapshot;
    target->backend = &backend;
    return true;
}
