#include "api/api.h"

#include <stdlib.h>

static int compare_times(const void *left, const void *right)
{
    const struct vm_event *a = left, *b = right;
    return (a->seconds > b->seconds) - (a->seconds < b->seconds);
}

static const char *thread_name(jvmscope_session *session, addr_t record)
{
    if (session->log)
        return NULL;
    LIST_EACH (thread, api_thread_records(session))
        if (thread->address == record)
            return thread->name;
    return NULL;
}

const struct jvmscope_events *jvmscope_read_events(jvmscope_session *session, jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    struct vm *vm = session->vm;
    vm_event_list events = {0};
    if (!api_may_answer(session, error))
        return NULL;
    if (!session->log && !vm->lost && vm->ops->events && !target_facts(session->target)->redaction)
        vm->ops->events(vm, &events);
    if (events.count)
        qsort(events.items, events.count, sizeof *events.items, compare_times);
    const struct jvmscope_event **items = API_ITEMS(session, struct jvmscope_event, events.count);
    for (size_t i = 0; i < events.count; i++) {
        const struct vm_event *from = &events.items[i];
        struct jvmscope_event event = {from->kind, from->seconds,
                                       thread_name(session, from->thread), from->text};
        items[i] = API_KEEP(session, event);
    }
    struct jvmscope_events report = {events.count, items};
    return API_KEEP(session, report);
}
