#include "render/memory_kinds.h"

static void add_part(struct jvmscope_memory_part *sum, const struct jvmscope_memory_part *part)
{
    sum->resident_bytes += part->resident_bytes;
    sum->reserved_bytes += part->reserved_bytes;
    sum->uncounted_bytes += part->uncounted_bytes;
}

static int most_resident_first(const void *left, const void *right)
{
    const struct jvmscope_memory_part *a = left, *b = right;
    return (a->resident_bytes < b->resident_bytes) - (a->resident_bytes > b->resident_bytes)
               ?: strcmp(a->kind, b->kind);
}

struct memory_kinds sum_by_kind(const struct jvmscope_memory_use *use)
{
    struct memory_kinds kinds = {0};
    for (size_t i = 0; i < use->part_count; i++) {
        size_t kind = 0;
        while (kind < kinds.count && !equals(kinds.items[kind].kind, use->parts[i]->kind))
            kind++;
        kinds.count += kind == kinds.count;
        kinds.items[kind].kind = use->parts[i]->kind;
        add_part(&kinds.items[kind], use->parts[i]);
        add_part(&kinds.total, use->parts[i]);
    }
    qsort(kinds.items, kinds.count, sizeof *kinds.items, most_resident_first);
    return kinds;
}
