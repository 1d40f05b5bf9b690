/* Groups of threads, as one picture and as a list. */
#include "page/flame.h"
#include "page/sections.h"
#include "render/render.h"

enum { LISTED_NAMES = 200, INNER_FRAMES = 80, OUTER_FRAMES = 20, OPEN_GROUPS = 8 };

static void add_stack(struct flame *flame, const struct jvmscope_group *group)
{
    SCRATCH_ARENA(scratch);
    size_t depth = jvmscope_thread_frame_count(group->first), count = 0;
    struct flame_frame *frames = ARENA_ARRAY(&scratch, struct flame_frame, depth + 1);
    if (jvmscope_thread_stopped_because(group->first))
        frames[count++].name = "(incomplete stacks)";
    /* Inside the VM, and in a wait that Java began, the threads of a group may differ. */
    bool waits_in_java = group->wait && !equals(jvmscope_wait_kind(group->wait), "native-mutex");
    for (bool natives_count = false; depth--;) {
        const jvmscope_frame *frame = jvmscope_thread_frame(group->first, depth);
        const char *class = jvmscope_frame_class(frame);
        if (jvmscope_frame_flags(frame) & JVMSCOPE_FRAME_HIDDEN)
            continue;
        if (class) {
            frames[count++] = (struct flame_frame){class, jvmscope_frame_method(frame)};
            natives_count =
                !waits_in_java && jvmscope_frame_kind(frame) == JVMSCOPE_FRAME_NATIVE_METHOD;
        } else if (natives_count && jvmscope_frame_kind(frame) == JVMSCOPE_FRAME_NATIVE) {
            frames[count++].name =
                jvmscope_frame_function(frame) ?: jvmscope_frame_module(frame) ?: "(unknown)";
        }
    }
    flame_add(flame, frames, count, group->count);
}

void add_merged_stacks(struct page *page, const struct jvmscope_groups *groups)
{
    SCRATCH_ARENA(scratch);
    struct flame flame = {.arena = &scratch};
    for (size_t i = 0; i < groups->count; i++)
        if (jvmscope_thread_telling_frame(groups->items[i]->first))
            add_stack(&flame, groups->items[i]);
    flame_draw(page, &flame, "Java threads");
}

static void write_frames(struct invocation *call, const struct jvmscope_group *group)
{
    const jvmscope_thread *thread = group->first;
    size_t count = jvmscope_thread_frame_count(thread);
    write_wait(&call->out, group->count == 1 ? "waits" : "wait", group->wait);
    for (size_t i = 0; i < count; i++) {
        if (i == INNER_FRAMES && count > INNER_FRAMES + OUTER_FRAMES) {
            out_format(&call->out, "  ... %zu more\n", count - OUTER_FRAMES - i);
            i = count - OUTER_FRAMES;
        }
        write_frame_and_gap(call, jvmscope_thread_frame(thread, i), false);
    }
    write_thread_ending(call, thread);
}

/* Gives how many of its threads it has named. */
static size_t add_group(struct page *page, const struct jvmscope_group *group, bool open)
{
    const jvmscope_frame *frame = jvmscope_thread_telling_frame(group->first);
    page_add(page, "<details class=group%s><summary><b>%zu</b> <bdi>%s</bdi>%s ",
             open ? " open" : "", group->count, group->names[0], group->count > 1 ? ", ..." : "");
    page_add(page, "<span class=faint>%s%s%s</span> <span class=method>%s</span></summary>",
             jvmscope_thread_is_virtual(group->first) ? "virtual, " : "",
             jvmscope_thread_state(group->first) ?: "", frame ? " in" : "",
             frame ? jvmscope_frame_title(frame) : "");
    write_frames(page->call, group);
    page_add_screen(page, "screen");
    size_t named = 1;
    if (group->count > 1) {
        page_add(page, "<p class=names>The frames are those of %s. With it are", group->names[0]);
        for (; named < min_u64(group->count, LISTED_NAMES) && !page_is_full(page); named++)
            page_add(page, "%s <bdi>%s</bdi>", named > 1 ? "," : "", group->names[named]);
        if (named < group->count)
            page_add(page, " and %zu more", group->count - named);
    }
    page_add(page, "</details>\n");
    return named;
}

enum rank { INVOLVED, OTHER_JAVA, WITHOUT_JAVA, RANKS };

static enum rank rank_of(const struct jvmscope_group *group)
{
    if (!jvmscope_thread_telling_frame(group->first))
        return WITHOUT_JAVA;
    return group->waiters || (group->wait && jvmscope_wait_holder(group->wait)) ? INVOLVED
                                                                                : OTHER_JAVA;
}

void add_threads(struct page *page, const struct jvmscope_groups *groups)
{
    size_t threads = 0, named = 0, shown = 0;
    for (size_t i = 0; i < groups->count; i++)
        threads += groups->items[i]->count;
    page_enter(page, SECTION_THREADS);
    page_add(page,
             "<p class=faint>%zu threads, in %zu groups with the same state and frames. Those that "
             "wait for each other come first.<p class=scripted><input id=filter type=search "
             "aria-label=Filter placeholder=\"Filter by name, state or frame\"> "
             "<output id=matches></output></p>\n",
             threads, groups->count);
    for (enum rank rank = 0; rank < RANKS; rank++)
        for (size_t i = 0; i < groups->count && !page_is_full(page); i++)
            if (rank_of(groups->items[i]) == rank)
                named +=
                    add_group(page, groups->items[i], shown++ < OPEN_GROUPS && rank == INVOLVED);
    if (shown < groups->count)
        page_note(page, "%zu of the %zu groups of threads. `jvmscope stack --group` shows all.",
                  groups->count - shown, groups->count);
    if (named < threads)
        page_note(page, "The names of %zu of the %zu threads, which the filter cannot find either.",
                  threads - named, threads);
}
