#include "capture/capture.h"

#include "api/api.h"

enum { USUAL_DEPTH = 3, USUAL_MAX_OBJECTS = 30 * 1000, MAX_OBJECTS = 4 << 20 };

static const struct jvmscope_capture *report(jvmscope_session *session,
                                             const struct capture_summary *summary)
{
    struct jvmscope_capture capture = {.format_version = summary->record.version,
                                       .heap = summary->record.flags & CAPTURE_HAS_HEAP,
                                       .depth = (unsigned)summary->record.depth,
                                       .time = (int64_t)summary->record.time,
                                       .bytes = summary->size};
    return API_KEEP(session, capture);
}

const struct jvmscope_capture *jvmscope_target_capture(jvmscope_session *session)
{
    API_GUARD(session, NULL, NULL);
    const struct capture_summary *summary = target_facts(session->target)->capture;
    return summary ? report(session, summary) : NULL;
}

static bool can_capture(const struct target_facts *facts, bool heap, struct error *error)
{
    if (facts->in_debugger)
        return fail(error, ERROR_USAGE,
                    "a process cannot be captured through a debugger; save a core with `gcore`, "
                    "and capture that");
    if (heap && facts->sparse)
        return fail(error, ERROR_UNREADABLE,
                    "%s has no heap to keep; capture the process or its core with --heap",
                    facts->name);
    return true;
}

static bool take(jvmscope_session *session, struct plan *plan, bool heap,
                 const struct new_file *file, jvmscope_error *error)
{
    bool running = jvmscope_is_live(session) && !session->paused && !session->moment.copied;
    bool (*pause)(jvmscope_session *, jvmscope_error *) =
        heap ? jvmscope_pause_between_collections : jvmscope_pause;
    if ((running && !pause(session, error)) || !api_may_read_vm(session, error))
        return false;
    struct error cause;
    bool taken = capture_take(plan, file, &cause);
    if (running)
        jvmscope_resume(session);
    return taken || api_error(error, &cause);
}

static void close_plan(struct plan **plan)
{
    capture_close(*plan);
    *plan = NULL;
}

static void warn_of_depth(jvmscope_session *session, const struct capture_request *request,
                          bool asked, unsigned depth)
{
    if (request->heap || depth == request->depth)
        return;
    if (target_facts(session->target)->capture) {
        (asked ? warn_partial : warn)(&session->warnings, "%s has objects only to depth %u",
                                      target_facts(session->target)->name, depth);
        return;
    }
    (asked ? warn_partial : warn)(
        &session->warnings,
        "objects are kept whole to depth %u, not %u, since there are more than %zu; pass %s", depth,
        request->depth, request->max_objects, asked ? "--heap" : "--depth or --heap");
}

const struct jvmscope_capture *
jvmscope_write_capture(jvmscope_session *session, const char *path,
                       const struct jvmscope_capture_options *options, jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    struct jvmscope_capture_options wanted;
    if (!api_options(&wanted, sizeof wanted, options, error))
        return NULL;
    struct error cause;
    struct new_file file;
    if (!can_capture(target_facts(session->target), wanted.heap, &cause) ||
        !new_file_open(&file, path, wanted.overwrite, &cause))
        return api_error(error, &cause);
    ON_OUT_OF_MEMORY(new_file_discard, &file);
    struct capture_request request = {.depth = wanted.has_depth ? wanted.depth : USUAL_DEPTH,
                                      .max_objects =
                                          wanted.has_depth ? MAX_OBJECTS : USUAL_MAX_OBJECTS,
                                      .heap = wanted.heap,
                                      .progress = {wanted.progress, wanted.progress_context}};
    struct capture_summary summary;
    struct plan *plan = capture_prepare(session->target, session->native, request, &cause);
    ON_OUT_OF_MEMORY(close_plan, &plan);
    bool written = (plan || api_error(error, &cause)) &&
                   take(session, plan, wanted.heap, &file, error) &&
                   ((capture_write(plan, &summary, &cause) && new_file_keep(&file, &cause)) ||
                    api_error(error, &cause));
    close_plan(&plan);
    new_file_discard(&file);
    if (!written)
        return NULL;
    warn_of_depth(session, &request, wanted.has_depth, summary.record.depth);
    return report(session, &summary);
}
