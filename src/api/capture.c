#include "capture/capture.h"

#include "api/api.h"
#include "capture/redact.h"
#include "target/files/file_watch.h"

enum { USUAL_DEPTH = 3, USUAL_MAX_OBJECTS = 30 * 1000, MAX_OBJECTS = 4 << 20 };

static const char *const kept_when_redacted[] = {
    "each thread's name, state and frames, with their classes, methods and lines",
    "the class and address of each lock, who holds it and who waits",
    "a crash's signal, fault address and place, and the native function that faulted",
    "the names of loaded classes, and of libraries with their unwind data and exports",
    "the VM's version and layouts, and the addresses of the process's mappings",
    NULL,
};

static const char *const removed_when_redacted[] = {
    "the environment, arguments, properties, flags and the paths of mapped files",
    "strings, arrays and fields, and the messages of exceptions and fatal errors",
    "local variables, and the registers and stack slots that lead to no frame or lock",
    "native memory, and the constants in compiled code",
    NULL,
};

static const struct jvmscope_capture *report(jvmscope_session *session,
                                             const struct capture_summary *summary)
{
    static const char *const nothing[] = {NULL};
    bool redacted = summary->record.flags & CAPTURE_REDACTED;
    struct jvmscope_capture capture = {.format_version = summary->record.version,
                                       .heap = summary->record.flags & CAPTURE_HAS_HEAP,
                                       .depth = (unsigned)summary->record.depth,
                                       .time = (int64_t)summary->record.time,
                                       .bytes = summary->size,
                                       .redacted = redacted,
                                       .kept = redacted ? kept_when_redacted : nothing,
                                       .removed = redacted ? removed_when_redacted : nothing};
    return API_KEEP(session, capture);
}

const struct jvmscope_capture *jvmscope_target_capture(jvmscope_session *session)
{
    API_GUARD(session, NULL, NULL);
    const struct capture_summary *summary = target_facts(session->target)->capture;
    return summary ? report(session, summary) : NULL;
}

static bool can_capture(const struct target_facts *facts,
                        const struct jvmscope_capture_options *wanted, struct error *error)
{
    bool objects = wanted->heap || wanted->has_depth;
    if (objects && wanted->redact)
        return fail(error, ERROR_USAGE,
                    "a redacted capture keeps no objects; leave out the heap and the depth");
    if (objects && facts->redaction)
        return fail(error, ERROR_UNREADABLE,
                    "%s is redacted, and has no objects to keep; capture the process or its core",
                    facts->name);
    if (facts->in_debugger)
        return fail(error, ERROR_USAGE,
                    "a process cannot be captured through a debugger; save a core with `gcore`, "
                    "and capture that");
    if (wanted->heap && facts->sparse)
        return fail(error, ERROR_UNREADABLE,
                    "%s has no heap to keep; capture the process or its core with --heap",
                    facts->name);
    return true;
}

/* A process that has died reads as empty, which would make a capture of nothing. */
static bool is_worth_keeping(jvmscope_session *session, struct capture_losses losses, bool heap,
                             struct error *error)
{
    const struct target_facts *facts = target_facts(session->target);
    if (!session->moment.copied && target_died(session->target))
        return fail(error, ERROR_UNREADABLE,
                    "%s died while it was being read, so no capture was written; if it left a "
                    "core, capture that",
                    facts->name);
    if (!facts->missing_bytes)
        return true;
    if (!losses.java_frames && !heap)
        return fail(error, ERROR_UNREADABLE,
                    "%s has lost every Java frame to truncation, so no capture was written; get "
                    "the whole core",
                    facts->name);
    warn_partial(&session->warnings,
                 "the capture lacks what was lost to truncation; the stacks of %zu of its %zu "
                 "threads are incomplete",
                 losses.incomplete_stacks, losses.threads);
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
    bool taken = capture_take(plan, file, &cause) &&
                 is_worth_keeping(session, capture_losses(plan), heap, &cause);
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

static bool write_plain(jvmscope_session *session, struct capture_request request,
                        const struct new_file *file, struct capture_summary *summary,
                        jvmscope_error *error)
{
    struct error cause;
    struct plan *plan = capture_prepare(session->target, session->native, request, &cause);
    if (!plan)
        return api_error(error, &cause);
    ON_OUT_OF_MEMORY(close_plan, &plan);
    bool written = take(session, plan, request.heap, file, error) &&
                   (capture_write(plan, summary, &cause) || api_error(error, &cause));
    close_plan(&plan);
    return written;
}

/* What has the program's data never reaches a disk, and a live JVM runs on while it is sifted. */
static bool write_redacted(jvmscope_session *session, const struct new_file *file,
                           struct capture_summary *summary, jvmscope_error *error)
{
    struct error cause;
    struct capture_losses losses;
    if (target_is_redacted(session->target))
        return (capture_redact_again(session->target, file, summary, &losses, &cause) &&
                is_worth_keeping(session, losses, false, &cause)) ||
               api_error(error, &cause);
    struct new_file draft;
    if (!new_file_in_memory(&draft, "the draft of the capture", &cause))
        return api_error(error, &cause);
    ON_OUT_OF_MEMORY(new_file_discard, &draft);
    bool written =
        write_plain(session, (struct capture_request){.answers_only = true}, &draft, summary,
                    error) &&
        (capture_redact(&draft, &session->paths, file, summary, &session->warnings, &cause) ||
         api_error(error, &cause));
    new_file_discard(&draft);
    return written;
}

static bool keep(const jvmscope_session *session, struct new_file *file, jvmscope_error *error)
{
    struct error cause;
    return jvmscope_check_files(session, error) &&
           (new_file_keep(file, &cause) || api_error(error, &cause));
}

const struct jvmscope_capture *
jvmscope_write_capture(jvmscope_session *session, const char *path,
                       const struct jvmscope_capture_options *options, jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    if (session->log)
        return api_refuse_log(session, error), NULL;
    struct jvmscope_capture_options wanted;
    if (!api_options(&wanted, sizeof wanted, options, error))
        return NULL;
    struct error cause;
    struct new_file file;
    if (!can_capture(target_facts(session->target), &wanted, &cause) ||
        !target_check_output(session->target, path, &cause) ||
        !new_file_open(&file, path, wanted.overwrite, &cause))
        return api_error(error, &cause);
    ON_OUT_OF_MEMORY(new_file_discard, &file);
    struct capture_request request = {.depth = wanted.has_depth ? wanted.depth : USUAL_DEPTH,
                                      .max_objects =
                                          wanted.has_depth ? MAX_OBJECTS : USUAL_MAX_OBJECTS,
                                      .heap = wanted.heap,
                                      .progress = {wanted.progress, wanted.progress_context}};
    struct capture_summary summary = {0};
    bool redact = wanted.redact || target_is_redacted(session->target);
    bool written = (redact ? write_redacted(session, &file, &summary, error)
                           : write_plain(session, request, &file, &summary, error)) &&
                   keep(session, &file, error);
    new_file_discard(&file);
    if (!written)
        return NULL;
    if (!redact) {
        warn_of_depth(session, &request, wanted.has_depth, summary.record.depth);
        warn(&session->warnings, "a capture has the program's data, such as its environment, "
                                 "arguments and strings; to send one, use --redact");
    }
    return report(session, &summary);
}
