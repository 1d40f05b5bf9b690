/* Memory by part, and the tree of what holds the heap, as bars. */
#include "page/sections.h"
#include "render/memory_kinds.h"
#include "render/paths.h"

#include <inttypes.h>

enum { CHARTED_OWNERS = 5, CHARTED_CLASSES = 4 };

static void add_size(struct page *page, const char *label, uint64_t bytes, uint64_t whole)
{
    const char *amount = bytes < MEGABYTE / 10
                             ? arena_format(&page->arena, "%" PRIu64 " bytes", bytes)
                             : arena_format(&page->arena, "%.1f MB", megabytes(bytes));
    page_add_bar(page, label, whole ? (double)bytes / (double)whole : 0, amount);
}

static void add_malloc(struct page *page, const struct jvmscope_memory_use *use)
{
    uint64_t whole = use->resident_bytes, unowned = use->blocks->in_use_resident_bytes;
    page_add(page, "<div class=within>");
    for (size_t i = 0; i < use->owner_count; i++) {
        const struct jvmscope_memory_owner *owner = use->owners[i];
        unowned -= min_u64(unowned, owner->resident_bytes);
        if (i < CHARTED_OWNERS && owner->resident_bytes >= MEGABYTE / 10)
            add_size(page,
                     arena_format(&page->arena, "owned by %" PRIu64 " of %s", owner->count,
                                  owner->class_name),
                     owner->resident_bytes, whole);
    }
    add_size(page, "in use, with no Java owner", unowned, whole);
    add_size(page, "free, but resident", use->blocks->free_resident_bytes, whole);
    page_add(page, "</div>");
}

void add_memory(struct page *page, const struct jvmscope_memory_use *use)
{
    struct memory_kinds kinds = sum_by_kind(use);
    page_enter(page, SECTION_MEMORY);
    page_add(page, "<p class=faint>%s%.1f MB are %s.</p>",
             kinds.total.uncounted_bytes ? "At least " : "", megabytes(use->resident_bytes),
             use->residency == JVMSCOPE_RESIDENCY_NONZERO ? "not all zero" : "resident");
    for (const struct jvmscope_memory_part *kind = kinds.items; kind < kinds.items + kinds.count;
         kind++) {
        const char *doubt = kind->uncounted_bytes ? " (at least)" : "";
        add_size(page, arena_format(&page->arena, "%s%s", kind->kind, doubt), kind->resident_bytes,
                 use->resident_bytes);
        if (use->blocks && equals(kind->kind, "malloc"))
            add_malloc(page, use);
    }
    for (size_t i = 0; i < use->notes->count && !page_is_full(page); i++)
        page_add(page, "<p class=faint>%s", use->notes->items[i]);
}

/* Each part comes before those that it keeps alive, so its depth says how many to close. */
static void add_parts(struct page *page, const struct jvmscope_holder *holder, uint64_t whole)
{
    uint32_t open = 0;
    for (size_t i = 0; i < holder->part_count && !page_is_full(page); i++) {
        const struct jvmscope_held_object *part = holder->parts[i];
        const struct jvmscope_step *object = part->object;
        for (; open >= part->depth; open--)
            page_add(page, "</details>");
        bool has_parts = i + 1 < holder->part_count && holder->parts[i + 1]->depth > part->depth;
        if (has_parts)
            page_add(page, "<details class=part%s><summary>",
                     2 * part->retained_bytes > holder->retained_bytes ? " open" : "");
        add_size(page,
                 arena_format(&page->arena, "%s%s%s", object->via ?: "", object->via ? " = " : "",
                              object->class_name),
                 part->retained_bytes, whole);
        if (has_parts)
            page_add(page, "</summary>");
        open += has_parts;
    }
    for (; open; open--)
        page_add(page, "</details>");
}

static void add_holder(struct page *page, const struct jvmscope_holder *holder, uint64_t whole,
                       bool open)
{
    page_add(page, "<details class=part%s><summary>", open ? " open" : "");
    add_size(page, holder->name, holder->retained_bytes, whole);
    page_add(page, "</summary>");
    write_path(&page->call->out, holder->path);
    page_add_screen(page, "screen");
    page_add(page, "<p>It holds");
    for (size_t i = 0; i < min_u64(holder->class_count, CHARTED_CLASSES); i++)
        page_add(page, "%s %zu of <span class=method>%s</span> (%.1f MB)", i ? "," : "",
                 (size_t)holder->classes[i]->count, holder->classes[i]->class_name,
                 megabytes(holder->classes[i]->bytes));
    if (holder->count > 1)
        page_add(page, ". It is %zu objects, and the path and the tree are the largest one&#39;s",
                 (size_t)holder->count);
    page_add(page, ".</p>");
    add_parts(page, holder, whole);
    page_add(page, "</details>\n");
}

void add_retained(struct page *page, const struct jvmscope_retained *retained)
{
    page_enter(page, SECTION_RETAINED);
    page_add(page,
             "<p class=faint>%.1f MB in %zu objects are reachable. A bar is what would be garbage "
             "without that holder.</p>",
             megabytes(retained->reachable_bytes), (size_t)retained->reachable_count);
    for (size_t i = 0; i < retained->count && !page_is_full(page); i++)
        add_holder(page, retained->items[i], retained->reachable_bytes, !i);
    page_note(page, "Of the heap, all but the largest holders and their largest parts. `jvmscope "
                    "retained` shows more.");
    write_skipped(&page->call->out, retained->skipped_bytes);
    page_add_screen(page, "prose");
}
