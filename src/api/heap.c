#include "analysis/heap/class_names.h"
#include "analysis/heap/histogram.h"
#include "analysis/heap/hprof/hprof.h"
#include "api/api.h"

enum { PATIENCE_MS = 10 * 1000 };

bool jvmscope_pause_between_collections(jvmscope_session *session, jvmscope_error *error)
{
    struct jvmscope_pause_options options = {.size = sizeof options,
                                             .collection_wait_ms = PATIENCE_MS};
    return jvmscope_pause_with(session, &options, error);
}

const struct jvmscope_histogram *
jvmscope_read_histogram(jvmscope_session *session, const struct jvmscope_histogram_options *options,
                        jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    struct jvmscope_histogram_options wanted;
    if (!api_options(&wanted, sizeof wanted, options, error) || !api_may_read_vm(session, error))
        return NULL;
    struct survey survey = {0};
    ON_OUT_OF_MEMORY(survey_close, &survey);
    struct error cause;
    struct progress_sink progress = {wanted.progress, wanted.progress_context};
    if (!survey_open_for_counting(&survey, session->vm, progress, &cause))
        return api_error(error, &cause);
    histogram rows = count_objects(&survey);
    survey_close(&survey);

    const struct jvmscope_histogram_row **items =
        API_ITEMS(session, struct jvmscope_histogram_row, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        const struct histogram_row *row = &rows.items[i];
        struct jvmscope_histogram_row item = {row->class->name, row->class->address, row->count,
                                              row->bytes, telling_loader(session->vm, row->class)};
        items[i] = API_KEEP(session, item);
    }
    struct jvmscope_histogram report = {.count = rows.count,
                                        .items = items,
                                        .skipped_bytes = survey.skipped_bytes,
                                        .reachable_only = survey.plan.traced};
    return API_KEEP(session, report);
}

const struct jvmscope_hprof *jvmscope_write_hprof(jvmscope_session *session, const char *path,
                                                  const struct jvmscope_hprof_options *options,
                                                  jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    struct jvmscope_hprof_options wanted;
    if (!api_options(&wanted, sizeof wanted, options, error) || !api_may_read_vm(session, error))
        return NULL;
    struct hprof_request request = {
        path, wanted.overwrite, wanted.gzip, {wanted.progress, wanted.progress_context}};
    struct hprof_summary summary;
    struct error cause;
    if (!write_hprof(session->vm, &request, &summary, &cause))
        return api_error(error, &cause);
    struct jvmscope_hprof report = {.objects = summary.objects,
                                    .classes = summary.classes,
                                    .roots = summary.roots,
                                    .threads = summary.threads,
                                    .file_bytes = summary.file_bytes,
                                    .skipped_bytes = summary.skipped_bytes,
                                    .reachable_only = summary.reachable_only};
    return API_KEEP(session, report);
}
