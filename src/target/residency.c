#include "target/residency.h"

#include "target/core/core.h"

bool target_residency(struct target *target, struct arena *arena, struct residency *residency,
                      struct error *error)
{
    *residency = (struct residency){0};
    if (target->facts.live)
        return process_residency(target, arena, residency, error);
    if (target->facts.capture || target->backend->close != core_close)
        return fail(error, ERROR_UNREADABLE,
                    "%s has little of the memory outside the Java heap; use the process itself, "
                    "or a core",
                    target->facts.name);
    core_residency(target, arena, residency);
    return true;
}

void residency_add(struct residency *residency, struct arena *arena, struct range range)
{
    size_t count = residency->runs.count;
    struct resident_run last = count ? residency->runs.items[count - 1] : (struct resident_run){0};
    if (range.start >= range.end || range.start < last.range.end)
        return;
    if (count && last.range.end == range.start)
        residency->runs.items[count - 1].range.end = range.end;
    else
        LIST_ADD(arena, &residency->runs,
                 (struct resident_run){range, last.bytes_before + bytes_in(last.range)});
}

/* The index of the first run that ends above the address. */
static size_t run_from(const struct residency *residency, addr_t address)
{
    size_t low = 0, high = residency->runs.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (residency->runs.items[middle].range.end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint64_t bytes_below(const struct residency *residency, addr_t address)
{
    if (!residency->runs.count)
        return 0;
    const struct resident_run *run =
        &residency->runs.items[min_u64(run_from(residency, address), residency->runs.count - 1)];
    return run->bytes_before + max_u64(min_u64(address, run->range.end), run->range.start) -
           run->range.start;
}

uint64_t resident_bytes(const struct residency *residency, struct range range)
{
    return bytes_below(residency, range.end) - bytes_below(residency, range.start);
}

addr_t next_resident(const struct residency *residency, addr_t address)
{
    size_t index = run_from(residency, address);
    return index < residency->runs.count
               ? max_u64(address, residency->runs.items[index].range.start)
               : UINT64_MAX;
}
