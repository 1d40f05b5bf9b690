/* Takes one thread to its next Java line, and tells the plug-in of a C function on the way. */
#include "gdb/agent/agent.h"

#include <classfile_constants.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Kept with the Java thread, since a virtual one may change carriers. */
struct step {
    uint64_t serial;
    enum step_kind kind;
    jint depth;
    jmethodID method;
    int line;
    bool in_the_jdk;   /* it began there, so it may end there */
    jmethodID unbound; /* a native method that has been entered, but not yet looked up */
};

struct binding {
    jmethodID method;
    void *function;
};

static void *bindings;
static pthread_mutex_t bindings_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t begun_serial;
static __thread jvmtiFrameInfo last_stop;

bool is_of_the_jdk(JNIEnv *jni, jmethodID method)
{
    static const char *const packages[] = {"java.",    "javax.",   "jdk.",   "sun.",
                                           "com.sun.", "com.ibm.", "openj9."};
    jclass class;
    jobject loader;
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, method, &class) ||
        (*jvmti)->GetClassLoader(jvmti, class, &loader))
        return true;
    char *name = class_name(class);
    bool found = !loader;
    for (size_t i = 0; name && i < sizeof packages / sizeof *packages; i++)
        found |= strncmp(name, packages[i], strlen(packages[i])) == 0;
    release(name);
    (*jni)->DeleteLocalRef(jni, class);
    return found;
}

static bool may_stop_in(JNIEnv *jni, const struct step *step, jmethodID method)
{
    jint modifiers;
    return (step->in_the_jdk || !is_of_the_jdk(jni, method)) &&
           !(*jvmti)->GetMethodModifiers(jvmti, method, &modifiers) &&
           !(modifiers & JVM_ACC_BRIDGE);
}

static struct step *step_of(jthread thread)
{
    void *step;
    return (*jvmti)->GetThreadLocalStorage(jvmti, thread, &step) ? NULL : step;
}

static void listen(jthread thread, enum step_kind kind)
{
    set_event(JVMTI_EVENT_SINGLE_STEP, thread, kind != STEP_NONE);
    set_event(JVMTI_EVENT_FRAME_POP, thread, kind != STEP_NONE);
    set_event(JVMTI_EVENT_METHOD_ENTRY, thread, kind == STEP_INTO);
}

/* The plug-in cancels a step by changing the serial. */
static struct step *current_step(jthread thread)
{
    struct step *step = step_of(thread);
    if (step && step->serial == mailbox.step_serial)
        return step;
    listen(thread, STEP_NONE);
    (*jvmti)->SetThreadLocalStorage(jvmti, thread, NULL);
    free(step);
    return NULL;
}

void step_begin(JNIEnv *jni, jthread thread)
{
    uint64_t serial = mailbox.step_serial;
    if (serial == begun_serial || mailbox.step_tid != (uint64_t)gettid())
        return;
    begun_serial = serial;
    struct step *step = step_of(thread) ?: malloc(sizeof *step);
    if (!step)
        return;
    *step = (struct step){.serial = serial, .kind = (enum step_kind)mailbox.step_kind};
    jint above = (jint)mailbox.step_frames;
    jlocation location;
    (*jvmti)->GetFrameCount(jvmti, thread, &step->depth);
    step->depth -= above;
    if (!(*jvmti)->GetFrameLocation(jvmti, thread, above, &step->method, &location)) {
        step->line = line_number_at(step->method, location);
        step->in_the_jdk = step->line && is_of_the_jdk(jni, step->method);
    }
    (*jvmti)->SetThreadLocalStorage(jvmti, thread, step);
    listen(thread, step->kind);
}

/* An event for each bytecode would make a long call take hundreds of times as long. */
static void run_to_end_of_frame(jthread thread)
{
    jvmtiError error = (*jvmti)->NotifyFramePop(jvmti, thread, 0);
    if (!error || error == JVMTI_ERROR_DUPLICATE)
        set_event(JVMTI_EVENT_SINGLE_STEP, thread, false);
}

static void JNICALL on_bytecode(jvmtiEnv *, JNIEnv *jni, jthread thread, jmethodID method,
                                jlocation location)
{
    last_stop.method = NULL;
    struct step *step = current_step(thread);
    jint depth;
    if (!step || (*jvmti)->GetFrameCount(jvmti, thread, &depth))
        return;
    int line = line_number_at(method, location);
    bool is_too_deep = (step->kind == STEP_OVER && depth > step->depth) ||
                       (step->kind == STEP_OUT && depth >= step->depth);
    if (is_too_deep) {
        run_to_end_of_frame(thread);
    } else if (!line || !may_stop_in(jni, step, method)) {
        /* After a return into the JDK, it may call the program again before it returns to it. */
        if (depth < step->depth) {
            step->depth = depth;
            step->method = NULL;
            if (step->kind == STEP_OVER)
                listen(thread, step->kind = STEP_INTO);
        }
        run_to_end_of_frame(thread);
    } else if (depth != step->depth || method != step->method || line != step->line) {
        if (stop_at_line(jni, thread, method, location, true))
            last_stop = (jvmtiFrameInfo){method, location};
        current_step(thread);
    }
}

bool step_has_stopped_at(jmethodID method, jlocation location)
{
    bool has_stopped = last_stop.method == method && last_stop.location == location;
    last_stop.method = NULL;
    return has_stopped;
}

static void JNICALL on_frame_pop(jvmtiEnv *, JNIEnv *, jthread thread, jmethodID, jboolean)
{
    if (current_step(thread))
        set_event(JVMTI_EVENT_SINGLE_STEP, thread, true);
}

static int compare_methods(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct binding *)left)->method;
    uintptr_t b = (uintptr_t)((const struct binding *)right)->method;
    return (a > b) - (a < b);
}

static void JNICALL on_entry(jvmtiEnv *, JNIEnv *jni, jthread thread, jmethodID method)
{
    struct step *step = current_step(thread);
    jboolean is_native;
    if (!step || !may_stop_in(jni, step, method) ||
        (*jvmti)->IsMethodNative(jvmti, method, &is_native))
        return;
    if (!is_native) {
        set_event(JVMTI_EVENT_SINGLE_STEP, thread, true);
        return;
    }
    pthread_mutex_lock(&bindings_lock);
    struct binding **found = tfind(&(struct binding){method, NULL}, &bindings, compare_methods);
    void *function = found ? (*found)->function : NULL;
    pthread_mutex_unlock(&bindings_lock);
    if (function)
        notify("native\t%zu", (size_t)function);
    else
        step->unbound = method;
}

static void JNICALL on_bind(jvmtiEnv *, JNIEnv *jni, jthread thread, jmethodID method,
                            void *function, void **)
{
    struct binding *binding = malloc(sizeof *binding);
    if (!binding)
        return;
    *binding = (struct binding){method, function};
    pthread_mutex_lock(&bindings_lock);
    struct binding **kept = tsearch(binding, &bindings, compare_methods);
    if (kept)
        (*kept)->function = function;
    if (!kept || *kept != binding)
        free(binding);
    pthread_mutex_unlock(&bindings_lock);

    const struct step *step = jni && begun_serial ? step_of(thread) : NULL;
    if (step && step->serial == mailbox.step_serial && step->unbound == method)
        notify("native\t%zu", (size_t)function);
}

void stepping_listen(jvmtiEventCallbacks *callbacks)
{
    callbacks->SingleStep = on_bytecode;
    callbacks->FramePop = on_frame_pop;
    callbacks->MethodEntry = on_entry;
    callbacks->NativeMethodBind = on_bind;
}
