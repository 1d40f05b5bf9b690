/* The page of `top`. */
#include "render/profile.h"

#include "page/flame.h"
#include "page/sections.h"

enum { CHARTED_THREADS = 15 };

static void add_stack(struct flame *flame, const struct jvmscope_hot_thread *thread,
                      const struct jvmscope_hot_stack *stack)
{
    SCRATCH_ARENA(scratch);
    size_t depth = stack->incomplete ? stack->count : telling_depth(thread, stack), count = 0;
    struct flame_frame *frames = ARENA_ARRAY(&scratch, struct flame_frame, depth + 1);
    if (stack->incomplete)
        frames[count++].name = "(incomplete stacks)";
    while (depth--) {
        const struct jvmscope_hot_frame *frame = stack->frames[depth];
        frames[count++] =
            (struct flame_frame){frame->class_name, frame->class_name ? frame->name : frame->title};
    }
    flame_add(flame, frames, count, stack->samples);
}

void write_profile_page(struct page *page, const void *report)
{
    const struct jvmscope_profile *profile = report;
    page->title = "Where the CPU goes";
    page->subtitle = describe_target(page);
    page_enter(page, SECTION_CPU);
    write_cpu_use(&page->call->out, profile);
    page_add_screen(page, "prose");
    for (size_t i = 0; i < min_u64(profile->count, CHARTED_THREADS); i++) {
        double share = percent(profile->threads[i]->cpu_seconds, profile->seconds);
        if (share >= SHOWN_PERCENT)
            page_add_bar(page, profile->threads[i]->name, share / 100,
                         arena_format(&page->arena, "%.0f%%", share));
    }
    if (profile->count > CHARTED_THREADS)
        page_note(page, "The bars of all but the %d busiest threads.", CHARTED_THREADS);
    struct flame flame = {.arena = &page->arena};
    for (size_t i = 0; i < profile->count; i++)
        for (size_t n = 0; n < profile->threads[i]->count; n++)
            add_stack(&flame, profile->threads[i], profile->threads[i]->stacks[n]);
    if (!flame.root.weight)
        page_note(page, "The flame graph, since no thread was seen running.");
    flame_draw(page, &flame, "samples");
    page_take_warnings(page);
}
