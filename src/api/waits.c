#include "analysis/stack/java_threads.h"
#include "analysis/values/jni.h"
#include "api/api.h"
#include "target/activity.h"

const jvmscope_wait *api_wait(jvmscope_session *session, const struct wait *wait)
{
    jvmscope_wait handle = {session, *wait};
    return wait->kind ? API_KEEP(session, handle) : NULL;
}

const char *jvmscope_wait_kind(const jvmscope_wait *wait)
{
    return wait_kind_name(wait->wait.kind);
}

const char *jvmscope_wait_description(const jvmscope_wait *wait)
{
    API_GUARD(wait->session, NULL, API_NO_TEXT);
    return wait_description(wait->session->vm, &wait->wait);
}

const char *jvmscope_wait_text(const jvmscope_wait *wait)
{
    API_GUARD(wait->session, NULL, API_NO_TEXT);
    return wait_text(wait->session->vm, &wait->wait);
}

const char *jvmscope_wait_holder(const jvmscope_wait *wait)
{
    return wait->wait.holder_name;
}

jvmscope_address jvmscope_wait_holder_object(const jvmscope_wait *wait)
{
    return wait->wait.holder;
}

jvmscope_address jvmscope_wait_object(const jvmscope_wait *wait)
{
    return wait->wait.class && !wait->wait.varies ? wait->wait.object : 0;
}

const char *jvmscope_wait_class(const jvmscope_wait *wait)
{
    return wait->wait.class ? wait->wait.class->name : NULL;
}

bool jvmscope_wait_is_timed(const jvmscope_wait *wait)
{
    return wait->wait.timed;
}

void api_set_details(const jvmscope_thread *thread, const struct wait *wait)
{
    jvmscope_session *session = thread->session;
    addr_t object = thread->thread->object;
    struct thread_settings settings =
        object ? java_thread_settings(session->vm, object) : (struct thread_settings){0};
    addr_t thrown = pending_exception(session->vm, thread->thread);
    struct jvmscope_thread_details details = {api_wait(session, wait),
                                              settings.id,
                                              settings.priority,
                                              settings.has_daemon,
                                              settings.daemon,
                                              thrown ? throwable_text(session->vm, thrown) : NULL,
                                              thrown};
    ((jvmscope_thread *)thread)->details = API_KEEP(session, details);
}

const struct jvmscope_thread_details *jvmscope_read_thread_details(const jvmscope_thread *thread,
                                                                   jvmscope_error *error)
{
    API_GUARD(thread->session, error, NULL);
    const struct error_log *log = thread->session->log;
    if (!api_may_answer(thread->session, error))
        return NULL;
    if (log) {
        struct jvmscope_thread_details details = {
            .has_daemon = log->thread_name && thread->thread->java, .daemon = log->daemon};
        ((jvmscope_thread *)thread)->details = API_KEEP(thread->session, details);
    } else if (!thread->details) {
        struct wait wait = read_wait(thread->session->vm, thread->thread);
        api_set_details(thread, &wait);
    }
    return thread->details;
}

const struct jvmscope_thread_details *jvmscope_thread_details(const jvmscope_thread *thread)
{
    return thread->details;
}

double jvmscope_thread_cpu_seconds(const jvmscope_thread *thread)
{
    const struct thread *inner = thread->thread;
    uint64_t microseconds;
    bool known = inner->os_thread && !inner->is_virtual && !thread->session->vm->forked_dump &&
                 target_cpu_time(thread->session->target, inner->os_thread, &microseconds);
    return known ? (double)microseconds / 1e6 : -1;
}

const jvmscope_frame *jvmscope_thread_telling_frame(const jvmscope_thread *thread)
{
    const struct frame *frame = telling_frame(thread->thread);
    return frame ? &thread->frames[frame - thread->thread->frames.items] : NULL;
}

const struct jvmscope_unmounted *jvmscope_read_unmounted(jvmscope_session *session,
                                                         jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    if (!api_may_read(session, error))
        return NULL;
    struct jvmscope_unmounted report;
    report.count = count_unmounted(session->vm, api_threads(session, false), &report.whole);
    return API_KEEP(session, report);
}
