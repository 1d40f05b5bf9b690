/*
 * Makes the JVM's breakpoints and watches those that the mailbox lists:
 *
 *   file 0 NAME, class 0 NAME     describe such classes
 *   line STUB -, entry STUB -     stop at each piece of a line, or only at the method's start
 *   throw NUMBER CLASS, watch NUMBER CLASS.FIELD
 */
#include "gdb/agent/agent.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { SHORTEST_REQUEST = sizeof "line 0 -" };

struct request {
    const char *kind, *name;
    uint64_t number;
};

struct watch {
    struct watch *next;
    jclass class;
    jfieldID field;
};

/* Never held at a stop. A thread that waits for it is in native code, and holds up no safepoint. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Atomic uint64_t followed_serial;
static char text[REQUESTS_SIZE];
static struct request requests[REQUESTS_SIZE / SHORTEST_REQUEST];
static size_t request_count;
static struct watch *watches;

static uint64_t read_requests(void)
{
    uint64_t serial = mailbox_read(text);
    request_count = 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *kind = strsep(&line, " "), *number = strsep(&line, " ");
        if (line && request_count < sizeof requests / sizeof *requests)
            requests[request_count++] = (struct request){kind, line, strtoull(number, NULL, 10)};
    }
    return serial;
}

static bool is_requested(const char *kind)
{
    for (size_t i = 0; i < request_count; i++)
        if (strcmp(requests[i].kind, kind) == 0)
            return true;
    return false;
}

/* A class may be named without its package. */
static bool names_class(const char *wanted, size_t length, const char *class)
{
    const char *simple = strrchr(class, '.');
    return (length == strlen(class) && memcmp(wanted, class, length) == 0) ||
           (simple && length == strlen(simple + 1) && memcmp(wanted, simple + 1, length) == 0);
}

static bool names(const char *wanted, const char *class, const char *member)
{
    if (!member)
        return names_class(wanted, strlen(wanted), class);
    const char *dot = strrchr(wanted, '.');
    return dot && strcmp(dot + 1, member) == 0 &&
           names_class(wanted, (size_t)(dot - wanted), class);
}

size_t requests_naming(const char *kind, const char *class, const char *member, uint64_t *numbers,
                       size_t capacity)
{
    size_t count = 0;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < request_count && count < capacity; i++)
        if (strcmp(requests[i].kind, kind) == 0 && names(requests[i].name, class, member))
            numbers[count++] = requests[i].number;
    pthread_mutex_unlock(&lock);
    return count;
}

/* False if the class is known to declare no such field. */
static bool watch_field(JNIEnv *jni, jclass class, const char *name)
{
    jint count;
    jfieldID *fields;
    if ((*jvmti)->GetClassFields(jvmti, class, &count, &fields))
        return true;
    bool found = false;
    for (jint i = 0; i < count && !found; i++) {
        char *field;
        if ((*jvmti)->GetFieldName(jvmti, class, fields[i], &field, NULL, NULL))
            continue;
        found = strcmp(field, name) == 0;
        struct watch *watch;
        if (found && !(*jvmti)->SetFieldModificationWatch(jvmti, class, fields[i]) &&
            (watch = malloc(sizeof *watch))) {
            *watch = (struct watch){watches, (*jni)->NewGlobalRef(jni, class), fields[i]};
            watches = watch;
        }
        release(field);
    }
    release(fields);
    return found;
}

static void watch_fields(JNIEnv *jni, jclass class, const char *name)
{
    for (const struct request *each = requests; each < requests + request_count; each++) {
        const char *dot = strcmp(each->kind, "watch") == 0 ? strrchr(each->name, '.') : NULL;
        if (dot && names_class(each->name, (size_t)(dot - each->name), name) &&
            !watch_field(jni, class, dot + 1))
            notify("fieldless\t%zu", (size_t)each->number);
    }
}

static void clear_watches(JNIEnv *jni)
{
    for (struct watch *watch; (watch = watches); free(watch)) {
        watches = watch->next;
        (*jvmti)->ClearFieldModificationWatch(jvmti, watch->class, watch->field);
        (*jni)->DeleteGlobalRef(jni, watch->class);
    }
}

static void examine(JNIEnv *jni, jclass class)
{
    char *name = class_name(class), *file = NULL;
    uint64_t number;
    (*jvmti)->GetSourceFileName(jvmti, class, &file);
    if ((name && requests_naming("class", name, NULL, &number, 1)) ||
        (file && requests_naming("file", file, NULL, &number, 1)))
        describe_class(jni, class);
    if (name)
        watch_fields(jni, class, name);
    release(name);
    release(file);
}

static void examine_loaded_classes(JNIEnv *jni)
{
    jint count;
    jclass *classes;
    if ((*jni)->PushLocalFrame(jni, 1))
        return;
    if (!(*jvmti)->GetLoadedClasses(jvmti, &count, &classes)) {
        for (jint i = 0; i < count; i++)
            examine(jni, classes[i]);
        release(classes);
    }
    (*jni)->PopLocalFrame(jni, NULL);
}

static void arm(struct method *method)
{
    for (int i = 0; i < method->line_count; i++) {
        struct line *line = &method->lines[i];
        uintptr_t stub = (uintptr_t)stub_of(method, line);
        bool wanted = false;
        for (const struct request *each = requests; each < requests + request_count; each++)
            wanted |= each->number == stub && (i == 0 || strcmp(each->kind, "line") == 0);
        bool was_armed = atomic_exchange(&line->armed, wanted);
        if (wanted && !was_armed)
            trap_set((jvmtiFrameInfo){method->id, line->start}, 0);
        if (!wanted && was_armed)
            trap_clear_users((jvmtiFrameInfo){method->id, line->start});
    }
}

bool requests_are_followed(void)
{
    return followed_serial == mailbox.serial;
}

/* Describing a class has gdb resolve its breakpoints, and so changes the requests again. */
void requests_follow(JNIEnv *jni)
{
    traps_clear_steps_before(mailbox.step_serial);
    if (requests_are_followed())
        return;
    pthread_mutex_lock(&lock);
    while (!requests_are_followed()) {
        uint64_t serial = read_requests();
        bool watching = is_requested("watch");
        bool seeking = watching || is_requested("file") || is_requested("class");
        set_event(JVMTI_EVENT_CLASS_PREPARE, NULL, seeking);
        set_event(JVMTI_EVENT_EXCEPTION, NULL, is_requested("throw"));
        set_event(JVMTI_EVENT_FIELD_MODIFICATION, NULL, watching);
        clear_watches(jni);
        if (seeking)
            examine_loaded_classes(jni);
        for (struct method *method = described_methods; method; method = method->next)
            arm(method);
        followed_serial = serial;
    }
    pthread_mutex_unlock(&lock);
}

void requests_see_class(JNIEnv *jni, jclass class)
{
    pthread_mutex_lock(&lock);
    examine(jni, class);
    requests_follow(jni);
    pthread_mutex_unlock(&lock);
}

bool stop_at_line(JNIEnv *jni, jthread thread, jmethodID id, jlocation location, bool for_step)
{
    pthread_mutex_lock(&lock);
    struct method *method = for_step ? described_method(jni, id) : find_method(id);
    pthread_mutex_unlock(&lock);
    if (!method)
        return false;
    const struct line *line = line_at(method, location);
    const char *stub = stub_of(method, line);
    if (for_step)
        notify("step\t%zu", (size_t)(stub + STUB_STEP_OFFSET));
    bool is_breakpoint = line->armed && line->start == location;
    if (!is_breakpoint && !for_step)
        return false;
    jvalue *values = read_variables(thread, id, location);
    stop_at(jni, thread, is_breakpoint ? stub : stub + STUB_STEP_OFFSET, values);
    free(values);
    return line->armed && line->start == location;
}
