/* Beginning and ending a moment. */
#include "analysis/self_check.h"
#include "analysis/stack/sleepers.h"
#include "api/api.h"
#include "base/clock.h"
#include "base/procfs.h"
#include "vm/heap_walk.h"

#include <unistd.h>

enum { SHORTEST_RUN_MS = 5 };

void api_begin_moment(jvmscope_session *session)
{
    session->moment = (struct moment){.begun = true};
    vm_begin(session->vm);
}

void api_forget_warnings(jvmscope_session *session)
{
    warnings_keep_first(&session->warnings, session->opening_warnings, session->opened_partial);
}

void api_prepare_modules(jvmscope_session *session)
{
    if (!target_facts(session->target)->in_debugger)
        native_find_debug_files(session->native);
    LIST_EACH (module, native_modules(session->native))
        module_prepare_unwinding(session->native, *module);
}

static bool pause_now(jvmscope_session *session, int must_stop, jvmscope_error *error)
{
    jvmscope_resume(session);
    if (!jvmscope_check_files(session, error))
        return false;
    /* Libraries may have been loaded since the last look at the process. */
    if (target_refresh_mappings(session->target)) {
        native_refresh(session->native);
        api_prepare_modules(session);
    }
    api_forget_warnings(session);
    session->moment.copied = false;
    struct error cause;
    session->paused = true; /* already, since memory may run out once the threads have stopped */
    session->paused = target_pause(session->target, must_stop, &cause);
    if (!session->paused)
        return api_error(error, &cause);
    if (jvmscope_is_live(session))
        native_refresh(session->native);
    api_begin_moment(session);
    if (prepare_sleepers(session->vm)) {
        api_forget_warnings(session);
        api_begin_moment(session);
    }
    if (vouch_for_vm(session->vm, &cause))
        return true;
    jvmscope_resume(session);
    return api_error(error, &cause);
}

bool api_is_running(const jvmscope_session *session)
{
    const struct target_facts *facts = target_facts(session->target);
    return facts->live && !facts->in_debugger && proc_thread_state(facts->pid) != 'T';
}

bool jvmscope_pause_with(jvmscope_session *session, const struct jvmscope_pause_options *options,
                         jvmscope_error *error)
{
    API_GUARD(session, error, false);
    struct jvmscope_pause_options wanted;
    if (!api_options(&wanted, sizeof wanted, options, error))
        return false;
    if (session->log)
        return true;
    jvmscope_resume(session);
    for (int64_t deadline = now_ms() + wanted.collection_wait_ms;;) {
        int64_t began = now_ms();
        bool may_wait = began < deadline && api_is_running(session);
        if (!pause_now(session, wanted.must_stop_tid, error))
            return false;
        if (!may_wait || !heap_is_collecting(session->vm))
            return true;
        jvmscope_resume(session);
        /* The collector gets at least half of the time. */
        usleep((useconds_t)(now_ms() - began + SHORTEST_RUN_MS) * 1000);
    }
}

bool jvmscope_pause(jvmscope_session *session, jvmscope_error *error)
{
    return jvmscope_pause_with(session, NULL, error);
}

/* This and jvmscope_close() must work when there is no memory left. */
void jvmscope_resume(jvmscope_session *session)
{
    if (!session->paused)
        return;
    session->paused = false;
    IF_OUT_OF_MEMORY () {
        api_give_up(session, NULL);
        return;
    }
    target_resume(session->target);
}

/* Half of what the kernel says can be had without swapping. */
static uint64_t usual_snapshot_limit(void)
{
    SCRATCH_ARENA(scratch);
    const char *text = system_read(&scratch, "/proc/meminfo");
    return text ? (uint64_t)number_in_status(text, "MemAvailable") * 1024 / 2 : 0;
}

bool jvmscope_snapshot(jvmscope_session *session, uint64_t max_bytes, jvmscope_error *error)
{
    API_GUARD(session, error, false);
    uint64_t limit = max_bytes ? max_bytes : usual_snapshot_limit();
    if (!jvmscope_pause(session, error))
        return false;
    if (!jvmscope_is_live(session) || target_facts(session->target)->in_debugger)
        return true;
    struct error cause;
    session->moment.copied = target_snapshot(session->target, limit, &cause);
    session->paused = false;
    return session->moment.copied || api_error(error, &cause);
}
