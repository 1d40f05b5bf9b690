#include "render/findings.h"

enum { SHOWN_FINDINGS = 5 };

struct jvmscope_finding_options finding_options(const struct invocation *call, const char *area)
{
    return (struct jvmscope_finding_options){.size = sizeof(struct jvmscope_finding_options),
                                             .area = area,
                                             .program = call->target ? "jvmscope" : "jvm",
                                             .target = call->target};
}

static void write_lines(struct output *out, const char *label, const struct jvmscope_texts *lines)
{
    for (size_t i = 0; i < lines->count; i++) {
        out_plain(out, "  ");
        out_styled(out, STYLE_FAINT, label);
        out_text(out, lines->items[i]);
        out_newline(out);
    }
}

static void write_finding(struct output *out, const struct jvmscope_finding *finding)
{
    if (!finding->problem)
        out_plain(out, "Note: ");
    out_styled(out, finding->problem ? STYLE_PROBLEM : STYLE_NONE, finding->summary);
    if (finding->problem || !finding->certain)
        out_plain(out, finding->certain ? " (certain)" : " (not certain)");
    out_newline(out);
    write_lines(out, "", finding->evidence);
    write_lines(out, "next: ", finding->next);
    out_newline(out);
}

void write_findings(struct output *out, const struct jvmscope_findings *findings,
                    const char *but_for)
{
    size_t count = 0;
    for (size_t i = 0; i < findings->count; i++)
        if ((!but_for || !equals(findings->items[i]->id, but_for)) && ++count <= SHOWN_FINDINGS)
            write_finding(out, findings->items[i]);
    if (count > SHOWN_FINDINGS)
        out_format(out, "And %zu more, which --json gives.\n\n", count - SHOWN_FINDINGS);
}

void stream_findings(struct json_stream *json, const struct jvmscope_findings *findings)
{
    stream_open_array(json, "findings");
    for (size_t i = 0; i < findings->count; i++) {
        const struct jvmscope_finding *finding = findings->items[i];
        json_t *object = json_object();
        put_text(object, "id", finding->id);
        put_text(object, "severity", finding->problem ? "problem" : "note");
        put_bool(object, "certain", finding->certain);
        put_text(object, "summary", finding->summary);
        put(object, "threads", json_texts(finding->threads->items, finding->threads->count));
        put(object, "evidence", json_texts(finding->evidence->items, finding->evidence->count));
        put(object, "next", json_texts(finding->next->items, finding->next->count));
        stream_element(json, object);
    }
    stream_close(json);
}

const char *verdict_without_problem(const struct jvmscope_findings *findings)
{
    size_t unchecked = 0;
    for (size_t i = 0; i < findings->area_count; i++)
        unchecked += findings->areas[i]->unchecked_because != NULL;
    if (unchecked && unchecked == findings->area_count)
        return "Nothing could be checked.";
    return findings->count ? "No problem found, but see the notes." : "No problem found.";
}

bool has_problem(const struct jvmscope_findings *findings)
{
    return findings->count && findings->items[0]->problem;
}

void write_areas(struct invocation *call, const struct jvmscope_findings *findings)
{
    struct output *out = &call->out;
    if (jvmscope_is_log(call->session) && has_problem(findings)) {
        out_format(out,
                   "An error log shows only the crash. A core would show the other threads.\n");
        return;
    }
    size_t checked = 0;
    for (size_t i = 0; i < findings->area_count; i++)
        if (!findings->areas[i]->unchecked_because)
            out_format(out, "%s%s", checked++ ? ", " : "Checked: ", findings->areas[i]->name);
    out_format(out, "%s", checked ? ".\n" : "");
    for (size_t i = 0; i < findings->area_count; i++) {
        if (!findings->areas[i]->unchecked_because)
            continue;
        out_styled(out, STYLE_CAUTION, "Not checked: ");
        out_format(out, "%s (", findings->areas[i]->name);
        out_text(out, findings->areas[i]->unchecked_because);
        out_format(out, ").\n");
    }
}
