#include "analysis/heap/counters.h"
#include "analysis/values/properties.h"
#include "api/api.h"
#include "api/log.h"

#include <stdlib.h>

const struct jvmscope_info *jvmscope_read_info(jvmscope_session *session, jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    if (session->log)
        return api_logged_info(session);
    if (!api_may_read(session, error))
        return NULL;
    struct vm *vm = session->vm;
    const struct target_facts *facts = target_facts(session->target);
    const char *command_line = vm->ops->command_line(vm);
    struct jvmscope_info info = {
        .pid = facts->pid,
        .inner_pid = facts->inner_pid,
        .cpu = facts->cpu->name,
        .collector = vm->ops->collector(vm),
        .command_line = unless_withheld(vm, command_line ?: facts->command_line),
        .starting = vm->starting,
        .thread_count = facts->threads.count,
        .missing_bytes = facts->missing_bytes,
        .compression = facts->compression,
    };
    return API_KEEP(session, info);
}

const struct jvmscope_counters *jvmscope_read_counters(jvmscope_session *session,
                                                       jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    if (!api_may_answer(session, error))
        return NULL;
    struct vm_counters *counters = ARENA_NEW(api_arena(session), struct vm_counters);
    const char *absence = session->log ? "the JVM's counters are not read from an error log"
                                       : read_counters(session->vm, counters);
    if (session->log)
        counters->uptime = session->log->uptime;
    const struct jvmscope_collector **items =
        API_ITEMS(session, struct jvmscope_collector, counters->collector_count);
    for (size_t i = 0; i < counters->collector_count; i++) {
        const struct collector_counters *each = &counters->collectors[i];
        struct jvmscope_collector collector = {each->name, each->count, each->seconds};
        items[i] = API_KEEP(session, collector);
    }
    struct jvmscope_counters report = {absence,
                                       counters->uptime,
                                       counters->heap_used,
                                       counters->heap_limit,
                                       counters->collector_count,
                                       items};
    return API_KEEP(session, report);
}

const struct jvmscope_modules *jvmscope_modules(jvmscope_session *session)
{
    static const struct jvmscope_modules none = {0};
    API_GUARD(session, NULL, &none);
    if (session->log)
        return api_logged_modules(session);
    const module_list *modules = native_modules(session->native);
    const struct jvmscope_module **items =
        API_ITEMS(session, struct jvmscope_module, modules->count);
    struct jvmscope_modules report = {.items = items};
    LIST_EACH (module, modules) {
        if (strcmp((*module)->path, VDSO_PATH) == 0) /* no file could be found for it */
            continue;
        struct missing_file missing = module_missing_file(session->native, *module);
        const char *file = missing.problem ? NULL : module_file(session->native, *module);
        struct jvmscope_module item = {.path = (*module)->path,
                                       .file = file,
                                       .start = (*module)->range.start,
                                       .end = (*module)->range.end,
                                       .problem = missing.problem,
                                       .remedy = missing.remedy};
        items[report.count++] = API_KEEP(session, item);
    }
    return API_KEEP(session, report);
}

static int compare_settings(const void *left, const void *right)
{
    const struct jvmscope_setting *const *a = left, *const *b = right;
    return strcmp((*a)->name, (*b)->name);
}

static const struct jvmscope_settings *sorted(jvmscope_session *session,
                                              const struct jvmscope_setting **items, size_t count)
{
    qsort(items, count, sizeof *items, compare_settings);
    struct jvmscope_settings report = {.count = count, .items = items};
    return API_KEEP(session, report);
}

const struct jvmscope_settings *jvmscope_read_flags(jvmscope_session *session,
                                                    jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    if (!session->log && !api_may_read_vm(session, error))
        return NULL;
    flag_list flags = session->log ? session->log->flags : (flag_list){0};
    if (session->log)
        warn_partial(&session->warnings,
                     "an error log has only the flags that were set, from JDK 9 on");
    else
        session->vm->ops->flags(session->vm, &flags);
    const struct jvmscope_setting **items =
        API_ITEMS(session, struct jvmscope_setting, flags.count);
    LIST_EACH (flag, &flags) {
        struct jvmscope_setting setting = {flag->name, flag->value ? flag->value : "",
                                           flag->origin};
        items[flag - flags.items] = API_KEEP(session, setting);
    }
    return sorted(session, items, flags.count);
}

const struct jvmscope_settings *jvmscope_read_properties(jvmscope_session *session,
                                                         jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    if (!api_may_read_vm(session, error))
        return NULL;
    property_list properties = read_properties(session->vm);
    const struct jvmscope_setting **items =
        API_ITEMS(session, struct jvmscope_setting, properties.count);
    LIST_EACH (property, &properties) {
        struct jvmscope_setting setting = {property->name, property->value, NULL};
        items[property - properties.items] = API_KEEP(session, setting);
    }
    return sorted(session, items, properties.count);
}

const struct jvmscope_jni_counts *jvmscope_read_jni_counts(jvmscope_session *session,
                                                           jvmscope_error *error)
{
    API_GUARD(session, error, NULL);
    struct vm *vm = session->vm;
    struct jvmscope_jni_counts counts = {0};
    if (!api_may_answer(session, error))
        return NULL;
    counts.known = !session->log && !vm->lost && !vm->starting &&
                   vm->ops->jni.count_references(vm, JNI_GLOBAL, &counts.global) &&
                   vm->ops->jni.count_references(vm, JNI_WEAK, &counts.weak);
    return API_KEEP(session, counts);
}
