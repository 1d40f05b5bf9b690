#include "target/redaction.h"

#include "target/backend.h"

const uint8_t *target_preview(struct target *target, struct arena *arena, addr_t address,
                              size_t size)
{
    if (!target_is_redacted(target))
        return target_view(target, arena, address, size);
    uint8_t *bytes = arena_alloc(arena, size);
    target_copy_scattered(target, address, bytes, size);
    return bytes;
}

uint64_t target_preview_word(struct target *target, addr_t address)
{
    uint64_t word = 0;
    if (target_is_redacted(target))
        target_copy_scattered(target, address, &word, sizeof word);
    else if (!target_read(target, address, &word, sizeof word))
        return 0;
    return word;
}

bool target_confirm(struct target *target, addr_t address, size_t size)
{
    SCRATCH_ARENA(scratch);
    return !target_is_redacted(target) || !size || target_view(target, &scratch, address, size);
}

void target_rehearse_redaction(struct target *target, const struct redaction *redaction)
{
    target->facts.redaction = redaction;
}

void target_filter(struct target *target, struct read_filter *filter)
{
    target->filter = filter;
    memset(target->recent, 0, sizeof target->recent);
}

bool filtered_read(struct target *target, addr_t address, void *buffer, size_t size)
{
    struct read_filter *filter = target->filter;
    struct window *window = &filter->recent[address / TARGET_PAGE_SIZE % FILTER_WINDOWS];
    if (!window_holds(window, address, size) &&
        !target->backend->window_at(target, address, window))
        return false;
    if (window_holds(window, address, size))
        memcpy(buffer, window->bytes + (address - window->start), size);
    else if (target_copy(target, address, buffer, size) < size)
        return false;
    if (filter->admits(filter->context, (struct range){address, address + size}))
        return true;
    memset(buffer, 0, size);
    return false;
}
