/* Starts the agent. Its options are the pid of the gdb that it is to serve, and then ",throws". */
#include "gdb/agent/agent.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 20000, LOCAL_REFERENCES = 32, MOST_WAITED_MILLISECONDS = 5000 };
/* can_support_virtual_threads, which the headers before JDK 19 lack. */
enum { VIRTUAL_THREADS_BIT = 44 };

jvmtiEnv *jvmti;
static JavaVM *java_vm;
static char *stubs;
static size_t stubs_size;
static bool reports_throws;

/* gdb calls this on a thread that is stopped in a native method's C code. */
EXPORTED int jvmscope_agent_follow(void);

int jvmscope_agent_follow(void)
{
    JNIEnv *jni;
    jthread thread;
    if ((*java_vm)->GetEnv(java_vm, (void **)&jni, JNI_VERSION_1_6) ||
        (*jni)->PushLocalFrame(jni, LOCAL_REFERENCES))
        return false;
    requests_follow(jni);
    bool has_thread = !(*jvmti)->GetCurrentThread(jvmti, &thread);
    if (has_thread)
        step_begin(jni, thread);
    (*jni)->PopLocalFrame(jni, NULL);
    return has_thread;
}

/* For the requests that are made while no thread is stopped where it could follow them. */
static void JNICALL poll_mailbox(jvmtiEnv *, JNIEnv *jni, void *)
{
    for (jvmtiPhase phase; !(*jvmti)->GetPhase(jvmti, &phase) && phase == JVMTI_PHASE_LIVE;) {
        requests_follow(jni);
        usleep(POLL_MICROSECONDS);
    }
}

/* Bounded, since gdb may be letting no other thread run. */
static void wait_for_polling(int)
{
    int saved = errno;
    for (int i = 0; i < MOST_WAITED_MILLISECONDS && !requests_are_followed(); i++)
        poll(NULL, 0, 1);
    errno = saved;
}

/*
 * The plug-in sends it to a thread that is stopped in C when a breakpoint is set. gdb passes this
 * signal on in silence, and a process ignores it by default. 0 if the program handles it.
 */
static int take_wait_signal(void)
{
    struct sigaction old, action = {.sa_handler = wait_for_polling, .sa_flags = SA_RESTART};
    bool is_free = sigaction(SIGURG, NULL, &old) == 0 && old.sa_handler == SIG_DFL;
    return is_free && sigaction(SIGURG, &action, NULL) == 0 ? SIGURG : 0;
}

/* In the system's group, so that the program's count of its own threads stays the same. */
static void start_polling(JNIEnv *jni)
{
    jint count;
    jthreadGroup *groups;
    if ((*jvmti)->GetTopThreadGroups(jvmti, &count, &groups))
        return;
    jclass class = (*jni)->FindClass(jni, "java/lang/Thread");
    const char *descriptor = "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V";
    jmethodID constructor = class ? (*jni)->GetMethodID(jni, class, "<init>", descriptor) : NULL;
    jstring name = constructor ? (*jni)->NewStringUTF(jni, "jvmscope agent") : NULL;
    jthread thread = name ? (*jni)->NewObject(jni, class, constructor, groups[0], name) : NULL;
    (*jni)->ExceptionClear(jni);
    if (thread)
        (*jvmti)->RunAgentThread(jvmti, thread, poll_mailbox, NULL, JVMTI_THREAD_NORM_PRIORITY);
    release(groups);
}

static void JNICALL on_start(jvmtiEnv *, JNIEnv *jni, jthread)
{
    char *home = NULL;
    (*jvmti)->GetSystemProperty(jvmti, "java.home", &home);
    notify("ready\t%zu\t%zu\t%zu\t%zu\t%zu\t%zu\t%zu\t%zu\t%d\t%d\t%s", (size_t)&mailbox,
           (size_t)stubs, stubs_size, (size_t)jvmscope_exception_thrown,
           (size_t)jvmscope_field_written, (size_t)jvmscope_agent_follow, (size_t)*jni,
           sizeof **jni, reports_throws, take_wait_signal(), home ? home : "");
    release(home);
    start_polling(jni);
    set_event(JVMTI_EVENT_BREAKPOINT, NULL, true);
    requests_follow(jni);
}

static void JNICALL on_class(jvmtiEnv *, JNIEnv *jni, jthread, jclass class)
{
    requests_see_class(jni, class);
}

static bool is_traced_by(long pid)
{
    FILE *status = fopen("/proc/self/status", "re");
    char line[256], wanted[sizeof line];
    snprintf(wanted, sizeof wanted, "TracerPid:\t%ld\n", pid);
    bool found = false;
    while (status && !found && fgets(line, sizeof line, status))
        found = strcmp(line, wanted) == 0;
    if (status)
        fclose(status);
    return found;
}

/* The plug-in puts our option last. The program, and the JVMs that it starts, are not to see it. */
static void leave_environment(void)
{
    static const char name[] = "JAVA_TOOL_OPTIONS";
    const char *options = getenv(name), *own = NULL;
    for (const char *at = options; at && (at = strstr(at, "\"-agentpath:")); at++)
        own = at;
    char *others = own && own > options ? strndup(options, (size_t)(own - options) - 1) : NULL;
    if (others)
        setenv(name, others, true);
    else if (own)
        unsetenv(name);
    free(others);
}

/* With that of exceptions, HotSpot deoptimizes each frame that one passes through. */
static jvmtiError add_capabilities(void)
{
    jvmtiCapabilities offered = {0};
    jvmtiCapabilities wanted = {
        .can_get_source_file_name = 1,
        .can_get_line_numbers = 1,
        .can_access_local_variables = 1,
        .can_generate_breakpoint_events = 1,
        .can_generate_single_step_events = 1,
        .can_get_bytecodes = 1,
        .can_generate_method_entry_events = 1,
        .can_generate_native_method_bind_events = 1,
        .can_generate_exception_events = reports_throws,
        .can_generate_field_modification_events = 1,
    };
    (*jvmti)->GetPotentialCapabilities(jvmti, &offered);
    ((uint8_t *)&wanted)[VIRTUAL_THREADS_BIT / 8] |=
        ((uint8_t *)&offered)[VIRTUAL_THREADS_BIT / 8] & 1 << VIRTUAL_THREADS_BIT % 8;
    return (*jvmti)->AddCapabilities(jvmti, &wanted);
}

/* The program runs whatever fails here. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *)
{
    leave_environment();
    if (java_vm || !options || !is_traced_by(strtol(options, NULL, 10)))
        return JNI_OK;
    java_vm = vm;
    reports_throws = strstr(options, ",throws");
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) || add_capabilities()) {
        notify("failed\tthe JVM refused the agent, as it does when another debugger's is loaded");
    } else if (!(stubs = stubs_open(&stubs_size))) {
        notify("failed\tthe agent could not map its code");
    } else {
        jvmtiEventCallbacks callbacks = {.VMInit = on_start, .ClassPrepare = on_class};
        stops_listen(&callbacks);
        stepping_listen(&callbacks);
        (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
        set_event(JVMTI_EVENT_VM_INIT, NULL, true);
        set_event(JVMTI_EVENT_NATIVE_METHOD_BIND, NULL, true);
    }
    return JNI_OK;
}
