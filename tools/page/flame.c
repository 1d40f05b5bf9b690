#include "page/flame.h"

enum { OUTER_ROWS = 24, INNER_ROWS = 56, MOST_BOXES = 3000, NARROWEST_PART = 2000 };

static struct flame_node *callee_of(struct flame *flame, struct flame_node *caller,
                                    struct flame_frame frame)
{
    uint64_t key = hash_text(hash_text((uintptr_t)caller, frame.class_name ?: ""), frame.name);
    struct flame_node *node = map_get(&flame->nodes, key);
    if (!node) {
        node = ARENA_NEW(flame->arena, struct flame_node);
        node->frame = frame;
        map_put(flame->arena, &flame->nodes, key, node);
        LIST_ADD(flame->arena, &caller->callees, node);
    }
    return node;
}

static int compare_frames(const struct flame_frame *a, const struct flame_frame *b)
{
    return strcmp(a->class_name ?: "", b->class_name ?: "") ?: strcmp(a->name, b->name);
}

void flame_add(struct flame *flame, struct flame_frame *frames, size_t count, size_t weight)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!kept || compare_frames(&frames[kept - 1], &frames[i]))
            frames[kept++] = frames[i];
    struct flame_node *node = &flame->root;
    node->weight += weight;
    for (size_t i = 0; i < kept; i++) {
        struct flame_frame frame = frames[i];
        if (i == OUTER_ROWS && kept > OUTER_ROWS + 1 + INNER_ROWS) {
            frame = (struct flame_frame){.name = "(frames left out)"};
            i = kept - INNER_ROWS - 1;
            flame->has_cut_stacks = true;
        }
        node = callee_of(flame, node, frame);
        node->weight += weight;
    }
}

static int heaviest_first(const void *left, const void *right)
{
    const struct flame_node *a = *(struct flame_node *const *)left,
                            *b = *(struct flame_node *const *)right;
    return (a->weight < b->weight) - (a->weight > b->weight)
               ?: compare_frames(&a->frame, &b->frame);
}

struct drawing {
    struct page *page;
    const char *unit;
    size_t total, lightest, rows;
    bool is_whole;
};

static size_t count_boxes(struct drawing *in, const struct flame_node *node, size_t row)
{
    size_t count = 1;
    in->rows = max_u64(in->rows, row + 1);
    LIST_EACH (callee, &node->callees)
        count += (*callee)->weight >= in->lightest ? count_boxes(in, *callee, row + 1) : 0;
    return count;
}

static void draw_box(struct drawing *in, struct flame_node *node, size_t start, size_t row)
{
    if (node->weight < in->lightest || page_is_full(in->page)) {
        in->is_whole = false;
        return;
    }
    const char *class = node->frame.class_name ?: "", *dot = *class ? "." : "";
    const char *last_dot = strrchr(class, '.');
    double share = 100 * (double)node->weight / (double)in->total;
    page_add(in->page,
             "<b%s style=--x:%.3f;--w:%.3f;--y:%zu title=\"%s%s%s: %zu of the %s, %.1f%%\">"
             "%s%s%s</b>\n",
             *class ? " class=java" : "", 100 * (double)start / (double)in->total, share, row,
             class, dot, node->frame.name, node->weight, in->unit, share,
             last_dot ? last_dot + 1 : class, dot, node->frame.name);
    if (node->callees.count)
        qsort(node->callees.items, node->callees.count, sizeof(struct flame_node *),
              heaviest_first);
    LIST_EACH (callee, &node->callees) {
        draw_box(in, *callee, start, row + 1);
        start += (*callee)->weight;
    }
}

void flame_draw(struct page *page, struct flame *flame, const char *unit)
{
    size_t total = flame->root.weight;
    if (!total)
        return;
    struct drawing in = {page, unit, total, total / NARROWEST_PART + 1, .is_whole = true};
    while (count_boxes(&in, &flame->root, 0) > MOST_BOXES) {
        in.lightest *= 2;
        in.rows = 0;
    }
    flame->root.frame.name = arena_format(flame->arena, "All %zu %s", total, unit);
    page_enter(page, SECTION_FLAME);
    page_add(page,
             "<p class=faint>A box is as wide as the share of the %s that have it on their stack, "
             "and what it calls is below it. <span class=\"key java\">Java</span> "
             "<span class=key>native</span> <span class=scripted>Click one to zoom in.</span>"
             "<div class=flame style=--rows:%zu>\n",
             unit, in.rows);
    draw_box(&in, &flame->root, 0, 0);
    page_add(page, "</div>");
    if (!in.is_whole)
        page_note(page, "Of the merged stacks, the narrowest boxes.");
    if (flame->has_cut_stacks)
        page_note(page, "Of the merged stacks, the middle of those with more than %d rows.",
                  OUTER_ROWS + 1 + INNER_ROWS);
}
