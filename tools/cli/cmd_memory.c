#include "render/findings.h"
#include "render/memory_kinds.h"

#include <inttypes.h>

enum { SHOWN_ROWS = 5 };

struct report {
    const struct jvmscope_memory_use *use;
    const struct jvmscope_findings *findings;
};

static const void *read_use(struct invocation *call, jvmscope_error *error)
{
    struct report *report = call->storage = checked(calloc(1, sizeof *report));
    struct progress progress = progress_begin(&call->err, "Looking for owners");
    struct jvmscope_memory_options options = {
        .size = sizeof options, .progress = progress_show, .progress_context = &progress};
    report->use = jvmscope_read_memory_use(call->session, &options, error);
    progress_end(&progress);
    struct jvmscope_finding_options area = finding_options(call, "native memory");
    report->findings = report->use ? jvmscope_read_findings(call->session, &area, error) : NULL;
    return report->findings ? report : NULL;
}

static void write_heading(struct output *out, const char *heading)
{
    out_styled(out, STYLE_HEADING, heading);
    out_newline(out);
}

static void write_rest(struct output *out, size_t count, size_t limit, int column)
{
    if (count > limit)
        out_format(out, "%*sand %zu more\n", column, "", count - limit);
}

static void write_part_sizes(struct output *out, const struct jvmscope_memory_part *part)
{
    if (part->uncounted_bytes && !part->resident_bytes)
        out_format(out, "%11s ", "?");
    else
        out_format(out, "%11.1f%c", megabytes(part->resident_bytes),
                   part->uncounted_bytes ? '+' : ' ');
    out_format(out, "%12.1f  ", megabytes(part->reserved_bytes));
}

/* Its parts follow if there are several, and they are large enough to matter. */
static void write_kind(struct output *out, const struct jvmscope_memory_use *use,
                       const struct jvmscope_memory_part *sum, size_t limit)
{
    write_part_sizes(out, sum);
    out_text(out, sum->kind);
    out_newline(out);
    for (size_t i = 0; i < use->part_count && limit; i++) {
        const struct jvmscope_memory_part *part = use->parts[i];
        bool is_alone = part->reserved_bytes == sum->reserved_bytes && *part->name != '/';
        if (!equals(part->kind, sum->kind) || is_alone ||
            (part->resident_bytes ?: part->uncounted_bytes) < MEGABYTE)
            continue;
        out_style(out, STYLE_FAINT);
        write_part_sizes(out, part);
        out_plain(out, "  ");
        out_text(out, part->name);
        out_style(out, STYLE_NONE);
        out_newline(out);
        limit--;
    }
}

static void write_parts(struct output *out, const struct jvmscope_memory_use *use, size_t limit)
{
    struct memory_kinds kinds = sum_by_kind(use);
    write_heading(out, use->residency == JVMSCOPE_RESIDENCY_NONZERO
                           ? "non-zero MB  reserved MB  part"
                           : "resident MB  reserved MB  part");
    for (size_t i = 0; i < kinds.count; i++)
        write_kind(out, use, &kinds.items[i], limit);
    write_part_sizes(out, &kinds.total);
    out_plain(out, "in all");
    if (use->swapped_bytes)
        out_format(out, ", and %.1f MB in swap", megabytes(use->swapped_bytes));
    out_newline(out);
}

static void write_block_sizes(struct output *out, uint64_t resident, uint64_t bytes)
{
    out_format(out, "%11.1f %12.1f  ", megabytes(resident), megabytes(bytes));
}

static void write_malloc(struct output *out, const struct jvmscope_memory_use *use, size_t limit)
{
    const struct jvmscope_malloc *blocks = use->blocks;
    out_newline(out);
    write_heading(out, use->residency == JVMSCOPE_RESIDENCY_NONZERO
                           ? "non-zero MB           MB  malloc"
                           : "resident MB           MB  malloc");
    write_block_sizes(out, blocks->free_resident_bytes, blocks->free_bytes);
    out_format(out, "free, in %" PRIu64 " arena%s\n", blocks->arena_count,
               blocks->arena_count == 1 ? "" : "s");
    write_block_sizes(out, blocks->in_use_resident_bytes, blocks->in_use_bytes);
    out_format(out, "in use\n");
    uint64_t unowned = blocks->in_use_resident_bytes;
    size_t shown = 0;
    for (size_t i = 0; i < use->owner_count; i++) {
        const struct jvmscope_memory_owner *owner = use->owners[i];
        unowned -= owner->resident_bytes < unowned ? owner->resident_bytes : unowned;
        if (i >= limit || owner->bytes < MEGABYTE / 10)
            continue;
        write_block_sizes(out, owner->resident_bytes, owner->bytes);
        out_format(out, "  %" PRIu64 " ", owner->count);
        out_styled(out, STYLE_JAVA, owner->class_name);
        if (owner->abandoned_count)
            out_format(out, ", %" PRIu64 " of them dropped without end()", owner->abandoned_count);
        out_newline(out);
        shown++;
    }
    write_rest(out, use->owner_count, shown, 28);
    write_block_sizes(out, unowned, blocks->unowned_bytes);
    out_format(out, "  %" PRIu64 " blocks with no Java owner: the JVM's own, and native code's\n",
               blocks->unowned_count);
    for (size_t i = 0; i < use->unowned_count && i < limit; i++) {
        const struct jvmscope_block_size *size = use->unowned[i];
        write_block_sizes(out, size->resident_bytes, size->size * size->count);
        out_format(out, "    %" PRIu64 " of %" PRIu64 " bytes\n", size->count, size->size);
    }
}

static void write_tracked(struct output *out, const struct jvmscope_memory_use *use, size_t limit)
{
    out_newline(out);
    write_heading(out, "                      MB  by the JVM's own accounts, resident or not");
    for (size_t i = 0; i < use->tracked_count && i < limit; i++) {
        out_format(out, "%24.1f  ", megabytes(use->tracked[i]->bytes));
        out_text(out, use->tracked[i]->name);
        out_newline(out);
    }
    write_rest(out, use->tracked_count, limit, 26);
}

static void write_text(struct invocation *call, const void *data)
{
    const struct report *report = data;
    const struct jvmscope_memory_use *use = report->use;
    struct output *out = &call->out;
    size_t limit = option_number(call, "limit", SHOWN_ROWS);
    write_findings(out, report->findings, NULL);
    write_parts(out, use, limit);
    if (use->blocks)
        write_malloc(out, use, limit);
    if (use->tracked_count)
        write_tracked(out, use, limit);
    for (size_t i = 0; i < use->notes->count; i++) {
        if (!i)
            out_newline(out);
        out_styled(out, STYLE_CAUTION, use->notes->items[i]);
        out_newline(out);
    }
}

static void stream_if_any(struct json_stream *json, const char *key, uint64_t number)
{
    if (number)
        stream_number(json, key, number);
}

static void stream_parts(struct json_stream *json, const struct jvmscope_memory_use *use)
{
    stream_open_array(json, "parts");
    for (size_t i = 0; i < use->part_count; i++) {
        const struct jvmscope_memory_part *part = use->parts[i];
        stream_open_object(json, NULL);
        stream_text(json, "kind", part->kind);
        stream_text(json, "name", part->name);
        stream_number(json, "resident_bytes", part->resident_bytes);
        stream_number(json, "reserved_bytes", part->reserved_bytes);
        stream_if_any(json, "uncounted_bytes", part->uncounted_bytes);
        stream_close(json);
    }
    stream_close(json);
}

static void stream_malloc(struct json_stream *json, const struct jvmscope_memory_use *use)
{
    const struct jvmscope_malloc *blocks = use->blocks;
    stream_open_object(json, "malloc");
    stream_number(json, "arenas", blocks->arena_count);
    stream_number(json, "in_use_bytes", blocks->in_use_bytes);
    stream_number(json, "in_use_resident_bytes", blocks->in_use_resident_bytes);
    stream_number(json, "free_bytes", blocks->free_bytes);
    stream_number(json, "free_resident_bytes", blocks->free_resident_bytes);
    stream_number(json, "thread_cached_bytes", blocks->thread_cached_bytes);
    stream_number(json, "mapped_bytes", blocks->mapped_bytes);
    stream_number(json, "skipped_bytes", blocks->skipped_bytes);
    stream_number(json, "unowned_count", blocks->unowned_count);
    stream_number(json, "unowned_bytes", blocks->unowned_bytes);
    stream_open_array(json, "unowned");
    for (size_t i = 0; i < use->unowned_count; i++) {
        const struct jvmscope_block_size *size = use->unowned[i];
        stream_open_object(json, NULL);
        stream_number(json, "size", size->size);
        stream_number(json, "count", size->count);
        stream_number(json, "bytes", size->size * size->count);
        stream_number(json, "resident_bytes", size->resident_bytes);
        stream_close(json);
    }
    stream_close(json);
    stream_close(json);
}

static void stream_owners(struct json_stream *json, const struct jvmscope_memory_use *use)
{
    stream_open_array(json, "owners");
    for (size_t i = 0; i < use->owner_count; i++) {
        const struct jvmscope_memory_owner *owner = use->owners[i];
        stream_open_object(json, NULL);
        stream_text(json, "class", owner->class_name);
        stream_number(json, "count", owner->count);
        stream_number(json, "bytes", owner->bytes);
        stream_number(json, "resident_bytes", owner->resident_bytes);
        stream_if_any(json, "abandoned_count", owner->abandoned_count);
        stream_if_any(json, "abandoned_bytes", owner->abandoned_bytes);
        stream_close(json);
    }
    stream_close(json);
}

static void stream_tracked(struct json_stream *json, const struct jvmscope_memory_use *use)
{
    stream_open_array(json, "tracked");
    for (size_t i = 0; i < use->tracked_count; i++) {
        const struct jvmscope_tracked_memory *line = use->tracked[i];
        stream_open_object(json, NULL);
        stream_text(json, "name", line->name);
        stream_number(json, "bytes", line->bytes);
        if (line->is_split) {
            stream_number(json, "malloc_bytes", line->malloc_bytes);
            stream_number(json, "mapped_bytes", line->mapped_bytes);
            stream_number(json, "mapped_reserved_bytes", line->mapped_reserved_bytes);
        }
        stream_close(json);
    }
    stream_close(json);
}

static void write_json(struct invocation *call, const void *data)
{
    static const char *const residencies[] = {[JVMSCOPE_RESIDENCY_EXACT] = "exact",
                                              [JVMSCOPE_RESIDENCY_ANONYMOUS] = "anonymous",
                                              [JVMSCOPE_RESIDENCY_NONZERO] = "nonzero"};
    const struct report *report = data;
    const struct jvmscope_memory_use *use = report->use;
    struct json_stream *json = &call->json;
    stream_text(json, "residency", residencies[use->residency]);
    stream_number(json, "resident_bytes", use->resident_bytes);
    stream_if_any(json, "swapped_bytes", use->swapped_bytes);
    stream_parts(json, use);
    stream_text(json, "allocator", use->allocator);
    if (use->blocks)
        stream_malloc(json, use);
    stream_owners(json, use);
    if (use->tracked_count)
        stream_tracked(json, use);
    stream_members(json,
                   json_pack("{so}", "notes", json_texts(use->notes->items, use->notes->count)));
    stream_findings(json, report->findings);
}

static const struct option_spec options[] = {
    {"limit", "N", "show the N largest in each list of the text, not 5", 0},
    {0},
};

const struct command memory_command = {
    .name = "memory",
    .summary = "Where the resident memory has gone, outside the heap too",
    .details = "It needs no flag on the JVM. A live JVM is paused while malloc and the heap are "
               "walked.\nOf cores, only the kernel's own file tells which pages were resident.",
    .options = options,
    .read = read_use,
    .reads_heap = true,
    .write_text = write_text,
    .write_json = write_json,
};
