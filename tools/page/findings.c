/* Findings, of one target or of groups of them. */
#include "render/findings.h"

#include "page/sections.h"

enum { CHARTED_GROUPS = 20, LISTED_TARGETS = 200 };

static void add_finding(struct page *page, const struct jvmscope_finding *finding)
{
    page_add(page, "<article class=%s><p class=kind>%s, %s<h3>%s</h3><ul>",
             finding->problem ? "problem" : "note", finding->problem ? "Problem" : "Note",
             finding->certain ? "certain" : "not certain", finding->summary);
    for (size_t i = 0; i < finding->evidence->count && !page_is_full(page); i++)
        page_add(page, "<li>%s", finding->evidence->items[i]);
    page_add(page, "</ul>");
    for (size_t i = 0; i < finding->next->count; i++)
        page_add(page, "<p class=next><span class=faint>Next:</span> <code>%s</code>",
                 finding->next->items[i]);
    page_add(page, "</article>\n");
}

void add_findings(struct page *page, const struct jvmscope_findings *findings, const char *verdict)
{
    if (!has_problem(findings))
        page_add(page, "<article class=verdict><h3>%s</h3></article>", verdict);
    size_t shown = 0;
    while (shown < findings->count && !page_is_full(page))
        add_finding(page, findings->items[shown++]);
    if (shown < findings->count)
        page_note(page, "%zu more findings, which `why --json` gives.", findings->count - shown);
}

static const char *headline(const struct target_group *group)
{
    return has_problem(group->findings) ? group->findings->items[0]->summary : group->verdict;
}

void add_group_sizes(struct page *page, const struct target_group *groups, size_t count,
                     size_t target_count)
{
    size_t unread = target_count;
    for (size_t i = 0; i < count; i++)
        unread -= groups[i].targets.count;
    page->title = arena_format(&page->arena, "%zu targets in %zu group%s", target_count - unread,
                               count, count == 1 ? "" : "s");
    page->subtitle = "Those of a group lead with the same kind of finding, and have the same "
                     "fingerprint if they crashed";
    if (unread)
        page_note(page, "%zu of the targets could not be read.", unread);
    page_enter(page, SECTION_GROUPS);
    for (size_t i = 0; i < min_u64(count, CHARTED_GROUPS); i++) {
        page_add(page, "<a href=#group-%zu>", i + 1);
        page_add_bar(page, headline(&groups[i]),
                     (double)groups[i].targets.count / (double)groups->targets.count,
                     arena_format(&page->arena, "%zu", groups[i].targets.count));
        page_add(page, "</a>\n");
    }
}

bool add_target_group(struct page *page, const struct target_group *groups, size_t count,
                      size_t index)
{
    if (page_is_full(page)) {
        page_note(page, "The %zu smallest groups, which `why --json` gives.", count - index);
        return false;
    }
    const struct target_group *group = &groups[index];
    size_t size = group->targets.count, listed = 0;
    page_add(page,
             "<details id=group-%zu class=targets%s><summary><b>%zu target%s</b>%s%s</summary>"
             "<p class=names>",
             index + 1, size <= 3 ? " open" : "", size, size == 1 ? "" : "s",
             group->fingerprint ? " with fingerprint " : "", group->fingerprint ?: "");
    for (; listed < min_u64(size, LISTED_TARGETS) && !page_is_full(page); listed++)
        page_add(page, "%s%s", listed ? ", " : "", group->targets.items[listed]);
    if (listed < size)
        page_add(page, ", and %zu more", size - listed);
    page_add(page, "</details>");
    if (size > 1)
        page_add(page, "<p class=names>The findings are those of %s.</p>", group->targets.items[0]);
    add_findings(page, group->findings, group->verdict);
    return true;
}
