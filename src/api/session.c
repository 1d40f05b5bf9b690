#include "analysis/open_vm.h"
#include "analysis/self_check.h"
#include "api/api.h"
#include "api/log.h"
#include "target/files/file_watch.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *copy_directory(struct arena *arena, const char *role, const char *path,
                                  struct warnings *warnings)
{
    struct stat status;
    if (path && (stat(path, &status) != 0 || !S_ISDIR(status.st_mode)))
        warn(warnings, "the %s %s is not a directory; check its spelling", role, path);
    return path ? arena_string(arena, path) : NULL;
}

static string_list copy_directories(struct arena *arena, const char *role, const char *const *paths,
                                    struct warnings *warnings)
{
    string_list list = {0};
    for (; paths && *paths; paths++)
        LIST_ADD(arena, &list, copy_directory(arena, role, *paths, warnings));
    return list;
}

struct search_paths api_search_paths(struct arena *arena,
                                     const struct jvmscope_open_options *options,
                                     struct warnings *warnings)
{
    struct search_paths paths = {.progress = options->progress,
                                 .progress_context = options->progress_context};
    paths.sysroot = copy_directory(arena, "sysroot", options->sysroot, warnings);
    paths.library_paths = copy_directories(arena, "library path", options->library_paths, warnings);
    paths.source_paths = copy_directories(arena, "source path", options->source_paths, warnings);
    return paths;
}

static bool fail_as_truncated(const struct target_facts *facts, jvmscope_error *error)
{
    return api_fail(error, ERROR_UNREADABLE,
                    "%s is truncated by %" PRIu64
                    " bytes, and its JVM cannot be read from the rest; "
                    "check `ulimit -c` and the free disk space, or copy it again",
                    facts->name, facts->missing_bytes);
}

/* The warnings go with the session, though they may hold the reason why no JVM could be read. */
static void explain_failure(const jvmscope_session *session, const struct error *cause,
                            jvmscope_error *error)
{
    const struct target_facts *facts = target_facts(session->target);
    const string_list *warnings = &session->warnings.messages;
    const char *changed = target_changed_file(session->target, CHECK_FILE_SYSTEM);
    if (changed)
        api_fail(error, ERROR_UNREADABLE, "%s", changed);
    else if (target_died(session->target))
        api_fail(error, ERROR_NOT_FOUND,
                 "%s died while it was being read; if it left a core, read that", facts->name);
    else if (facts->missing_bytes && (!facts->threads.count || cause->code != ERROR_NO_JVM))
        fail_as_truncated(facts, error);
    else if (warnings->count)
        api_fail(error, cause->code, "%s (note: %s)", cause->message, warnings->items[0]);
    else
        api_error(error, cause);
}

/* Takes over from opening the target, which has set `cause` if it failed. */
static bool finish_opening(jvmscope_session *session, bool native_lines, struct error *cause,
                           jvmscope_error *error)
{
    if (!session->target)
        return api_error(error, cause);
    session->native = native_open(session->target);
    if (jvmscope_is_live(session))
        api_prepare_modules(session);
    if (native_lines)
        api_prepare_lines(session);
    session->vm = open_vm(session->target, session->native, cause);
    /* With neither threads nor a VM, there is nothing to tell. */
    if (!session->vm || (session->vm->lost && !target_facts(session->target)->threads.count)) {
        explain_failure(session, cause, error);
        return false;
    }
    session->opening_warnings = session->warnings.messages.count;
    session->opened_partial = session->warnings.partial;
    return true;
}

/* What to open: a debugger's target, else a core, else a process. */
struct subject {
    const struct jvmscope_callbacks *callbacks;
    const char *core;
    int pid;
};

static struct target *open_target(jvmscope_session *session, struct subject subject,
                                  struct error *cause)
{
    if (subject.core)
        return target_open_core(subject.core, &session->paths, &session->warnings, cause);
    if (!subject.callbacks)
        return target_open_process(subject.pid, &session->paths, &session->warnings, cause);
    session->callbacks = *subject.callbacks;
    struct target_callbacks inner = api_target_callbacks(session);
    return target_open_callbacks(&inner, &session->paths, &session->warnings, cause);
}

static jvmscope_session *open_session(struct subject subject,
                                      const struct jvmscope_open_options *given,
                                      jvmscope_error *error)
{
    struct jvmscope_open_options options;
    if (!api_options(&options, sizeof options, given, error))
        return NULL;
    IF_OUT_OF_MEMORY ()
        return api_fail(error, ERROR_SYSTEM, OUT_OF_MEMORY_TEXT);
    jvmscope_session *session = zeroed_memory(sizeof *session);
    ON_OUT_OF_MEMORY(jvmscope_close, session);
    session->paths = api_search_paths(&session->arena, &options, &session->warnings);
    struct error cause;
    struct error_log *log = NULL;
    bool refused = subject.core &&
                   !read_error_log(&session->arena, subject.core, &log, &session->warnings, &cause);
    if (log) {
        session->log = log;
        api_open_log(session);
        return session;
    }
    session->target = refused ? NULL : open_target(session, subject, &cause);
    if (finish_opening(session, options.native_lines, &cause, error))
        return session;
    jvmscope_close(session);
    return NULL;
}

jvmscope_session *jvmscope_open_core(const char *path, const struct jvmscope_open_options *options,
                                     jvmscope_error *error)
{
    return open_session((struct subject){.core = path}, options, error);
}

jvmscope_session *jvmscope_open_process(int pid, const struct jvmscope_open_options *options,
                                        jvmscope_error *error)
{
    return open_session((struct subject){.pid = pid}, options, error);
}

jvmscope_session *jvmscope_open_callbacks(const struct jvmscope_callbacks *callbacks,
                                          const struct jvmscope_open_options *options,
                                          jvmscope_error *error)
{
    struct jvmscope_callbacks given;
    if (!api_options(&given, sizeof given, callbacks, error))
        return NULL;
    if (!given.read || !given.mappings)
        return api_fail(error, ERROR_USAGE, "a callback is missing; set `read` and `mappings`");
    return open_session((struct subject){.callbacks = &given}, options, error);
}

void jvmscope_close(jvmscope_session *session)
{
    if (!session)
        return;
    jvmscope_resume(session);
    if (session->batches)
        vm_close(session->batches->vm);
    LIST_EACH (file, &session->logged_files)
        close_logged_file(file);
    vm_close(session->vm);
    if (session->native)
        native_close(session->native);
    if (session->target)
        target_close(session->target);
    arena_clear(&session->warnings.arena);
    arena_clear(&session->arena);
    free(session);
}

static bool check_files(const jvmscope_session *session, enum file_check check,
                        jvmscope_error *error)
{
    struct error cause;
    return target_check_files(session->target, check, &cause) || api_error(error, &cause);
}

bool jvmscope_check_files(const jvmscope_session *session, jvmscope_error *error)
{
    return check_files(session, CHECK_FILE_SYSTEM, error);
}

bool api_refuse_log(const jvmscope_session *session, jvmscope_error *error)
{
    return api_fail(
        error, ERROR_FORMAT,
        "%s is a JVM's error log, not a core, and answers only `why`, `crash`, `info` and "
        "plain `stack`; the log's header says where the core was written",
        session->log->path);
}

bool api_may_read(jvmscope_session *session, jvmscope_error *error)
{
    if (session->log)
        return api_refuse_log(session, error);
    if (!check_files(session, CHECK_FAULTS, error))
        return false;
    if (session->parent)
        session = session->parent;
    if (jvmscope_is_live(session) && !session->paused && !session->moment.copied)
        return api_fail(error, ERROR_USAGE,
                        "%s is running, so its memory may change while it is read; call "
                        "jvmscope_pause first",
                        target_facts(session->target)->name);
    if (session->moment.begun && session->vm->self_check != SELF_CHECK_FAILED)
        return true;
    api_begin_moment(session);
    struct error cause;
    return vouch_for_vm(session->vm, &cause) || api_error(error, &cause);
}

bool api_may_read_vm(jvmscope_session *session, jvmscope_error *error)
{
    return api_may_read(session, error) &&
           (!session->vm->lost || fail_as_truncated(target_facts(session->target), error));
}

bool jvmscope_is_live(const jvmscope_session *session)
{
    return target_facts(session->target)->live;
}

void jvmscope_withhold_data(jvmscope_session *session, bool withhold)
{
    session->vm->withholds_data = withhold;
}

const char *jvmscope_vm_kind(const jvmscope_session *session)
{
    return session->vm->ops->kind;
}

const char *jvmscope_vm_version(const jvmscope_session *session)
{
    return session->vm->version;
}

const char *jvmscope_untested_warning(const jvmscope_session *session)
{
    return session->vm->untested_warning;
}

size_t jvmscope_warning_count(const jvmscope_session *session)
{
    bool changed = target_changed_file(session->target, CHECK_FILE_SYSTEM);
    return session->warnings.messages.count + session->out_of_memory + changed;
}

const char *jvmscope_warning(const jvmscope_session *session, size_t index)
{
    const string_list *messages = &session->warnings.messages;
    if (index < messages->count)
        return messages->items[index];
    if (index == messages->count + session->out_of_memory)
        return target_changed_file(session->target, CHECK_FILE_SYSTEM);
    return index == messages->count ? OUT_OF_MEMORY_TEXT : NULL;
}

bool jvmscope_is_partial(const jvmscope_session *session)
{
    return session->warnings.partial || session->out_of_memory ||
           target_changed_file(session->target, CHECK_FILE_SYSTEM);
}
