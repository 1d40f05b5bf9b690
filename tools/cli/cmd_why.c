#include "cli/many_targets.h"
#include "page/sections.h"
#include "render/findings.h"
#include "render/render.h"

#include <limits.h>

static const void *diagnose(struct invocation *call, jvmscope_error *error)
{
    jvmscope_withhold_data(call->session, option_given(call, "redact"));
    struct jvmscope_finding_options options = finding_options(call, NULL);
    const struct jvmscope_findings *findings = jvmscope_investigate(call->session, &options, error);
    call->self_contained = findings && has_problem(findings);
    for (size_t i = 0; findings && !has_problem(findings) && i < findings->area_count; i++)
        call->partial |= findings->areas[i]->unchecked_because != NULL;
    return findings;
}

static void write_text(struct invocation *call, const void *report)
{
    const struct jvmscope_findings *findings = report;
    struct output *out = &call->out;
    if (!has_problem(findings))
        out_format(out, "%s\n%s", verdict_without_problem(findings), findings->count ? "\n" : "");
    write_findings(out, findings, NULL);
    write_areas(call, findings);
}

static void write_json(struct invocation *call, const void *report)
{
    const struct jvmscope_findings *findings = report;
    stream_vm(call);
    stream_findings(&call->json, findings);
    json_t *checked = json_array(), *not_checked = json_array();
    for (size_t i = 0; i < findings->area_count; i++) {
        const struct jvmscope_area *area = findings->areas[i];
        if (area->unchecked_because)
            json_array_append_new(not_checked, json_pack("{ssso}", "area", area->name, "reason",
                                                         json_text(area->unchecked_because)));
        else
            json_array_append_new(checked, json_text(area->name));
    }
    stream_members(&call->json,
                   json_pack("{soso}", "checked", checked, "not_checked", not_checked));
}

const struct command why_command = {
    .name = "why",
    .operands = "[TARGET...]",
    .most_operands = INT_MAX,
    .summary = "What is wrong with this JVM: the first command to try",
    .details = "If a live JVM looks stalled, it is looked at again a second later. Several cores "
               "and\nerror logs are grouped by their crashes' fingerprints.",
    .options =
        (const struct option_spec[]){
            {"html", "FILE", "also write one page with the findings, pictures and threads", 0},
            {"redact", NULL, "leave out values, messages, arguments and properties", 0},
            {"force", NULL, "replace FILE if it exists", 0},
            {0},
        },
    .check = check_page_file,
    .read = diagnose,
    .pauses_itself = true,
    .run_on_several = group_by_cause,
    .write_text = write_text,
    .write_json = write_json,
    .write_page = write_diagnosis_page,
};
