/*
 * Unmounted virtual threads, a batch at a time. Each batch is a moment of a second session, which
 * shares the target and its modules, so that beginning the next one frees all that was read for it.
 */
#include "analysis/open_vm.h"
#include "api/api.h"

static jvmscope_session *batch_session(jvmscope_session *session, jvmscope_error *error)
{
    if (!session->batches) {
        session->batches = ARENA_NEW(&session->arena, jvmscope_session);
        *session->batches = (jvmscope_session){
            .parent = session, .target = session->target, .native = session->native};
    }
    struct error cause;
    if (!session->batches->vm)
        session->batches->vm = open_vm(session->target, session->native, &cause);
    return session->batches->vm ? session->batches : api_error(error, &cause);
}

const struct jvmscope_threads *jvmscope_read_batch(const struct jvmscope_threads *threads,
                                                   size_t first, jvmscope_error *error)
{
    if (first >= threads->deferred_count)
        return api_fail(error, ERROR_USAGE,
                        "there is no deferred thread %zu; give a number below `deferred_count`",
                        first);
    const struct threads_report *report = (const struct threads_report *)threads;
    API_GUARD(report->session, error, NULL);
    jvmscope_session *session =
        api_may_read(report->session, error) ? batch_session(report->session, error) : NULL;
    if (!session)
        return NULL;
    api_begin_moment(session);
    session->vm->outer = report->session->vm;
    thread_list walked = collect_deferred(session->vm, report->deferred + first,
                                          threads->deferred_count - first, report->batch_frames);
    const jvmscope_thread **items = API_ITEMS(session, jvmscope_thread, walked.count);
    for (size_t i = 0; i < walked.count; i++)
        items[i] = api_thread(session, &walked.items[i]);
    struct jvmscope_threads batch = {
        .count = walked.count, .items = items, .exact = threads->exact};
    return API_KEEP(session, batch);
}
