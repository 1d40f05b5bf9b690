#include "doctor/doctor.h"
#include "api/api.h"

struct diagnosis {
    struct jvmscope_diagnosis report; /* first, since the caller gives this back */
    struct arena arena;
    struct warnings warnings;
};

static bool examine(struct checks *checks, const struct jvmscope_diagnose_options *subject,
                    const struct search_paths *paths, struct warnings *warnings,
                    struct error *error)
{
    if (!!subject->pid + !!subject->core + !!subject->jdk > 1)
        return fail(error, ERROR_USAGE, "several subjects are set; set one of pid, core and jdk");
    if (subject->pid)
        return examine_process(checks, subject->pid, paths, warnings, error);
    if (subject->core)
        return examine_core(checks, subject->core, paths, warnings, error);
    if (subject->jdk)
        return examine_jdk(checks, subject->jdk, paths, warnings, error);
    return examine_machine(checks, error);
}

static void fill_report(struct diagnosis *diagnosis, const struct checks *checks)
{
    const struct jvmscope_check **items =
        ARENA_ARRAY(&diagnosis->arena, const struct jvmscope_check *, checks->list.count);
    LIST_EACH (check, &checks->list) {
        struct jvmscope_check item = {check->id, !check->remedy, check->detail, check->remedy};
        items[check - checks->list.items] = arena_copy(&diagnosis->arena, &item, sizeof item);
    }
    const string_list *warnings = &diagnosis->warnings.messages;
    diagnosis->report =
        (struct jvmscope_diagnosis){checks->list.count, items, warnings->count, warnings->items};
}

const struct jvmscope_diagnosis *jvmscope_diagnose(const struct jvmscope_diagnose_options *subject,
                                                   const struct jvmscope_open_options *options,
                                                   jvmscope_error *error)
{
    struct jvmscope_diagnose_options wanted;
    struct jvmscope_open_options opening;
    if (!api_options(&wanted, sizeof wanted, subject, error) ||
        !api_options(&opening, sizeof opening, options, error))
        return NULL;
    IF_OUT_OF_MEMORY ()
        return api_fail(error, ERROR_SYSTEM, OUT_OF_MEMORY_TEXT);
    struct arena arena = {0};
    struct diagnosis *diagnosis = ARENA_NEW(&arena, struct diagnosis);
    diagnosis->arena = arena;
    ON_OUT_OF_MEMORY(jvmscope_free_diagnosis, &diagnosis->report);
    struct search_paths paths = api_search_paths(&diagnosis->arena, &opening, &diagnosis->warnings);
    struct checks checks = {.arena = &diagnosis->arena};
    struct error cause;
    if (!examine(&checks, &wanted, &paths, &diagnosis->warnings, &cause)) {
        jvmscope_free_diagnosis(&diagnosis->report);
        return api_error(error, &cause);
    }
    fill_report(diagnosis, &checks);
    return &diagnosis->report;
}

void jvmscope_free_diagnosis(const struct jvmscope_diagnosis *diagnosis)
{
    if (!diagnosis)
        return;
    struct diagnosis whole = *(const struct diagnosis *)diagnosis;
    arena_clear(&whole.warnings.arena);
    arena_clear(&whole.arena);
}
