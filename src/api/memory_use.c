#include "analysis/memory/memory_use.h"
#include "api/api.h"

static const char *const kinds[] = {
    [PART_JAVA_HEAP] = "java-heap", [PART_GC] = "gc",         [PART_METASPACE] = "metaspace",
    [PART_CODE] = "code",           [PART_STACKS] = "stacks", [PART_MALLOC] = "malloc",
    [PART_LIBRARIES] = "libraries", [PART_FILES] = "files",   [PART_UNKNOWN] = "unknown",
};

static const enum jvmscope_residency residencies[] = {
    [RESIDENCY_EXACT] = JVMSCOPE_RESIDENCY_EXACT,
    [RESIDENCY_ANONYMOUS] = JVMSCOPE_RESIDENCY_ANONYMOUS,
    [RESIDENCY_NONZERO] = JVMSCOPE_RESIDENCY_NONZERO,
};

static const struct jvmscope_memory_part *const *wrap_parts(jvmscope_session *session,
                                                            const struct memory_use *use)
{
    __auto_type items = API_ITEMS(session, struct jvmscope_memory_part, use->parts.count);
    LIST_EACH (part, &use->parts) {
        struct jvmscope_memory_part item = {kinds[part->kind], part->name, part->resident_bytes,
                                            part->reserved_bytes, part->uncounted_bytes};
        items[part - use->parts.items] = API_KEEP(session, item);
    }
    return items;
}

static const struct jvmscope_malloc *wrap_malloc(jvmscope_session *session,
                                                 const struct memory_use *use)
{
    const struct malloc_totals *totals = &use->totals;
    struct jvmscope_malloc report = {.arena_count = use->arena_count,
                                     .in_use_bytes = totals->in_use_bytes,
                                     .in_use_resident_bytes = totals->in_use_resident_bytes,
                                     .free_bytes = totals->free_bytes,
                                     .free_resident_bytes = totals->free_resident_bytes,
                                     .thread_cached_bytes = totals->thread_cached_bytes,
                                     .mapped_bytes = totals->mapped_bytes,
                                     .skipped_bytes = totals->skipped_bytes,
                                     .unowned_count = use->unowned_count,
                                     .unowned_bytes = use->unowned_bytes};
    return API_KEEP(session, report);
}

static const struct jvmscope_memory_owner *const *wrap_owners(jvmscope_session *session,
                                                              const struct memory_use *use)
{
    __auto_type items = API_ITEMS(session, struct jvmscope_memory_owner, use->owners.count);
    LIST_EACH (owner, &use->owners) {
        struct jvmscope_memory_owner item = {owner->class->name,     owner->count,
                                             owner->bytes,           owner->resident_bytes,
                                             owner->abandoned_count, owner->abandoned_bytes};
        items[owner - use->owners.items] = API_KEEP(session, item);
    }
    return items;
}

static const struct jvmscope_block_size *const *wrap_unowned(jvmscope_session *session,
                                                             const struct memory_use *use)
{
    __auto_type items = API_ITEMS(session, struct jvmscope_block_size, use->unowned.count);
    LIST_EACH (size, &use->unowned) {
        struct jvmscope_block_size item = {size->size, size->count, size->resident_bytes};
        items[size - use->unowned.items] = API_KEEP(session, item);
    }
    return items;
}

static const struct jvmscope_tracked_memory *const *wrap_tracked(jvmscope_session *session,
                                                                 const struct memory_use *use)
{
    __auto_type items = API_ITEMS(session, struct jvmscope_tracked_memory, use->tracked.count);
    LIST_EACH (line, &use->tracked) {
        struct jvmscope_tracked_memory item = {line->name,         line->bytes,
                                               line->is_split,     line->malloc_bytes,
                                               line->mapped_bytes, line->reserved_bytes};
        items[line - use->tracked.items] = API_KEEP(session, item);
    }
    return items;
}

const struct jvmscope_memory_use *
jvmscope_read_memory_use(jvmscope_session *session, const struct jvmscope_memory_options *options,
                         jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    struct jvmscope_memory_options wanted;
    if (!api_options(&wanted, sizeof wanted, options, error) || !api_may_read_vm(session, error))
        return NULL;
    struct error cause;
    struct progress_sink progress = {wanted.progress, wanted.progress_context};
    const struct memory_use *use = read_memory_use(session->vm, progress, &cause);
    if (!use)
        return api_error(error, &cause);
    struct jvmscope_texts notes = {use->notes.count, use->notes.items};
    struct jvmscope_memory_use report = {.residency = residencies[use->basis],
                                         .resident_bytes = use->resident_bytes,
                                         .swapped_bytes = use->swapped_bytes,
                                         .part_count = use->parts.count,
                                         .parts = wrap_parts(session, use),
                                         .allocator = use->walked ? "glibc" : use->other_allocator,
                                         .blocks = use->walked ? wrap_malloc(session, use) : NULL,
                                         .owner_count = use->owners.count,
                                         .owners = wrap_owners(session, use),
                                         .unowned_count = use->unowned.count,
                                         .unowned = wrap_unowned(session, use),
                                         .tracked_count = use->tracked.count,
                                         .tracked = wrap_tracked(session, use),
                                         .notes = API_KEEP(session, notes)};
    return API_KEEP(session, report);
}
