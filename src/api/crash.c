#include "analysis/crash/crash.h"
#include "analysis/crash/logged_crash.h"
#include "api/api.h"

#include <signal.h>

_Static_assert((int)JVMSCOPE_CRASH_VM_ERROR == (int)CRASH_VM_ERROR, "the order is the same");

static const struct jvmscope_crash *describe(jvmscope_session *session,
                                             const struct os_thread *dying)
{
    struct vm *vm = session->vm;
    const struct error_log *log = session->log;
    const thread_list *threads = api_threads(session, false);
    struct crash crash = log ? logged_crash(log, threads) : find_crash(vm, threads, dying);
    struct jvmscope_crash report = {
        .kind = (enum jvmscope_crash_kind)crash.kind,
        .crashed = is_crash(crash.kind),
        .description = crash_description(vm, &crash),
        .signal = crash.signal.number,
        .signal_name = log ? log->signal_name : signal_name(&vm->arena, crash.signal.number),
        .signal_code = crash.signal.code,
        .sender = crash.kind == CRASH_KILLED ? crash.signal.sender : 0,
        .has_fault_address = crash.signal.has_address,
        .fault_address = crash.signal.address,
        .message = unless_withheld(vm, crash.message),
        .source = crash.source,
        .thread = crash.thread ? api_thread(session, crash.thread) : NULL,
    };
    if (crash_frame(&crash)) {
        report.frame = jvmscope_thread_frame(report.thread, crash.first_frame);
    }
    if (crash_frame(&crash) || (log && crash.source))
        report.fingerprint = crash_fingerprint(vm, &crash);
    return arena_copy(&vm->arena, &report, sizeof report);
}

const struct jvmscope_crash *jvmscope_read_crash(jvmscope_session *session, jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    if (session->log && !session->log->failure)
        return api_fail(error, ERROR_UNREADABLE,
                        "%s is part of an error log, without the lines at its top that say what "
                        "failed; get the whole hs_err file",
                        session->log->path);
    return api_may_answer(session, error) ? describe(session, NULL) : NULL;
}

const struct jvmscope_crash *jvmscope_read_crash_of(jvmscope_session *session, int tid, int signal,
                                                    jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    const struct os_thread *os =
        api_may_read(session, error) ? api_os_thread(session, tid, error) : NULL;
    if (!os)
        return NULL;
    struct os_thread dying = *os;
    dying.signal = (struct os_signal){.number = signal, .code = signal ? SI_TKILL : 0};
    return describe(session, &dying);
}

const char *jvmscope_crash_kind_name(enum jvmscope_crash_kind kind)
{
    static const char *const names[] = {
        [JVMSCOPE_CRASH_NONE] = "none",   [JVMSCOPE_CRASH_KILLED] = "killed",
        [JVMSCOPE_CRASH_FAULT] = "fault", [JVMSCOPE_CRASH_STACK_OVERFLOW] = "stack-overflow",
        [JVMSCOPE_CRASH_ABORT] = "abort", [JVMSCOPE_CRASH_VM_ERROR] = "vm-error",
    };
    return (size_t)kind < COUNT_OF(names) ? names[kind] : NULL;
}
