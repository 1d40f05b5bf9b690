#include "base/host.h"
#include "base/text.h"
#include "target/backend.h"
#include "target/footprint.h"

void *target_new(size_t size, const struct target_backend *backend,
                 const struct search_paths *paths, struct warnings *warnings)
{
    struct arena arena = {0};
    struct target *target = arena_alloc(&arena, size);
    target->arena = arena;
    target->backend = backend;
    target->paths = paths;
    target->facts.warnings = warnings;
    target->facts.page_size = host_page_size();
    return target;
}

void target_close(struct target *target)
{
    if (!target)
        return;
    target_resume(target);
    target->backend->close(target);
    mapped_files_close(target);
    debug_server_close(target);
    arena_clear(&target->cache.arena);
    struct arena arena = target->arena;
    arena_clear(&arena);
}

const struct target_facts *target_facts(const struct target *target)
{
    return &target->facts;
}

const struct search_paths *target_search_paths(const struct target *target)
{
    return target->paths;
}

const char *target_absence(const struct target *target)
{
    const struct target_facts *facts = &target->facts;
    if (facts->redaction)
        return "left out of this redacted capture";
    if (facts->sparse)
        return facts->missing_bytes ? "left out of this capture, or lost to truncation"
                                    : "left out of this capture";
    return facts->missing_bytes ? "lost to truncation, or damaged" : "absent or damaged";
}

const char *target_remedy_for_absence(const struct target *target)
{
    if (target->facts.redaction)
        return "a redacted capture answers only stack, crash and locks, so ask for one without "
               "--redact";
    return target->facts.sparse ? "a capture has that only if it is taken with --heap"
           : target->facts.live ? "try again"
                                : "try a whole core";
}

void mapping_set_path(struct target *target, struct mapping *mapping, const char *path)
{
    static const char mark[] = " (deleted)";
    mapping->deleted = ends_with(path, mark);
    size_t length = strlen(path) - (mapping->deleted ? strlen(mark) : 0);
    mapping->path = arena_substring(&target->arena, path, length);
}

/* How many mappings start at or below the address. */
static size_t mappings_up_to(const mapping_list *mappings, addr_t address)
{
    size_t low = 0, high = mappings->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (address < mappings->items[middle].range.start)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

const struct mapping *target_mapping_at(const struct target *target, addr_t address)
{
    const mapping_list *mappings = &target->facts.mappings;
    size_t count = mappings_up_to(mappings, address);
    return count && address < mappings->items[count - 1].range.end ? &mappings->items[count - 1]
                                                                   : NULL;
}

addr_t target_next_mapping(const struct target *target, addr_t address)
{
    const mapping_list *mappings = &target->facts.mappings;
    size_t count = mappings_up_to(mappings, address);
    return count < mappings->count ? mappings->items[count].range.start : UINT64_MAX;
}

bool target_refresh_mappings(struct target *target)
{
    return target->backend->refresh_mappings && target->backend->refresh_mappings(target);
}

bool target_pause(struct target *target, int must_stop, struct error *error)
{
    if (!target->backend->pause)
        return true;
    page_cache_clear(target);
    target->runs_again = false;
    bool paused = target->backend->pause(target, must_stop, error);
    target->holds_process = paused && target->backend->resume;
    return paused;
}

void target_resume(struct target *target)
{
    if (target->backend->resume)
        target->backend->resume(target);
    target->runs_again |= target->holds_process;
    target->holds_process = false;
}

bool target_is_held(const struct target *target)
{
    return target->holds_process;
}

bool target_died(struct target *target)
{
    return target->backend->has_died && target->backend->has_died(target);
}

bool target_check_alive(struct target *target, struct error *error)
{
    return !target_died(target) ||
           fail(error, ERROR_NOT_FOUND,
                "%s died while it was being read; if it left a core, read that",
                target->facts.name);
}

void target_hold_sleepers(struct target *target, thread_memory_finder *find, void *context)
{
    if (target->holds_process && !target->backend->hold_sleepers(target, find, context))
        page_cache_clear(target);
}

enum glimpse_result target_glimpse(struct target *target, struct glimpse *glimpse,
                                   struct error *error)
{
    target_forget_memory(target);
    enum glimpse_result result = target->backend->glimpse(target, glimpse, error);
    page_cache_clear(target);
    return result;
}

void target_forget_memory(struct target *target)
{
    target->backend->forget_memory(target);
    target->runs_again = false;
    page_cache_clear(target);
}

bool target_thread_woke(const struct target *target, const struct os_thread *thread)
{
    return thread->woke || (thread->left_asleep && target->holds_process &&
                            target->backend->has_woken(target, thread));
}

static const struct window *window_at(struct target *target, addr_t address)
{
    struct window *recent = target_recent_window(target, address);
    if (window_holds(recent, address, 1))
        return recent;
    struct window found;
    if (!(target->backend->window_at ?: page_cache_window)(target, address, &found)) {
        const struct mapping *mapping =
            target->facts.live ? NULL : target_mapping_at(target, address);
        target->facts.absent_reads += mapping && mapping->readable;
        return NULL;
    }
    if (target->footprint)
        footprint_touch(target->footprint, &found, address);
    if (map_get(&target->cache.late, address / TARGET_PAGE_SIZE)) {
        target->facts.late_reads++;
        recent = &target->late_window;
    }
    *recent = found;
    return recent;
}

bool target_read_windows(struct target *target, addr_t address, void *buffer, size_t size)
{
    if (size > UINT64_MAX - address)
        return false;
    if (target->filter && size)
        return filtered_read(target, address, buffer, size);
    if (size > TARGET_PAGE_SIZE)
        target_prefetch(target, (struct range){address, address + size});
    for (size_t done = 0; done < size;) {
        const struct window *window = window_at(target, address + done);
        if (!window)
            return false;
        uint64_t offset = address + done - window->start;
        size_t part = min_u64(size - done, window->size - offset);
        memcpy((uint8_t *)buffer + done, window->bytes + offset, part);
        done += part;
    }
    return true;
}

size_t target_copy(const struct target *target, addr_t address, void *buffer, size_t size)
{
    return target->backend->copy(target, address, buffer, min_u64(size, UINT64_MAX - address));
}

/* The first thread's stack is at the top of the address space, so the last mapping tells its size.
 */
addr_t target_signature_bits(const struct target *target)
{
    enum { FEWEST_ADDRESS_BITS = 39 };
    const mapping_list *mappings = &target->facts.mappings;
    if (!target->facts.cpu->signs_returns || !mappings->count)
        return 0;
    addr_t last = mappings->items[mappings->count - 1].range.end - 1;
    return ~(UINT64_MAX >> __builtin_clzll(last | UINT64_C(1) << (FEWEST_ADDRESS_BITS - 1)));
}

static bool read_for_cpu(void *target, addr_t address, void *buffer, size_t size)
{
    return target_read(target, address, buffer, size);
}

struct memory_access target_memory_access(struct target *target)
{
    return (struct memory_access){target, read_for_cpu};
}

void target_copy_scattered(const struct target *target, addr_t address, void *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        done += target_copy(target, address + done, (uint8_t *)buffer + done, size - done);
        done = max_u64(target_gap_end(target, address + done) - address, done + 1);
    }
}

size_t copy_from_windows(const struct target *target,
                         bool (*find)(const struct target *, addr_t, struct window *),
                         addr_t address, void *buffer, size_t size)
{
    size_t done = 0;
    for (struct window window; done < size && find(target, address + done, &window);) {
        uint64_t offset = address + done - window.start;
        size_t part = min_u64(size - done, window.size - offset);
        memcpy((uint8_t *)buffer + done, window.bytes + offset, part);
        done += part;
    }
    return done;
}

addr_t target_gap_end(const struct target *target, addr_t address)
{
    if (target->backend->gap_end)
        return target->backend->gap_end(target, address);
    const struct mapping *mapping = target_mapping_at(target, address);
    return mapping ? mapping->range.end : UINT64_MAX;
}

const uint8_t *target_view(struct target *target, struct arena *arena, addr_t address, size_t size)
{
    if (size && !target->filter) {
        const struct window *window = window_at(target, address);
        if (!window)
            return NULL;
        /* A cached page may be dropped at any read, so only mapped memory is lent out. */
        if (target->backend->window_at && window_holds(window, address, size))
            return window->bytes + (address - window->start);
    }
    uint8_t *copy = arena_alloc(arena, size);
    return target_read(target, address, copy, size) ? copy : NULL;
}

void target_prefetch(struct target *target, struct range range)
{
    if (!target->backend->window_at)
        page_cache_fill(target, range);
}
